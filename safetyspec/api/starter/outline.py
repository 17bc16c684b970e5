"""Lay out a starter spec, and choose its statistics and their bounds."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import NamedTuple

from safetyspec.api.starter.guessing import Guess
from safetyspec.core.diagnostics import listing
from safetyspec.core.records import record
from safetyspec.core.terms import Variable
from safetyspec.reports.escaping import plain
from safetyspec.syntax.printer import show_name

NAME = "holdout"
ROWS, ACCURATE, RANKS, CLOSE, EXPLAINS = "enough-rows", "accurate", "ranks-well", "close", "explains"
FILL_IN = "FILL_IN"  # a name that nothing declares, so that `check` points at it
_RANGE = "confidence and plan need it; widen it to all that can occur"
_MEANINGS = {
    "label": "the truth",
    "prediction": "the model's answer",
    "score": "a number that is higher for the positive class",
}


class Key(NamedTuple):
    """An entry of the starter's distribution."""

    value: str  # in YAML
    comment: str
    is_proposal: bool = False  # which is commented out


class Bounded(NamedTuple):
    """A statistic, and the side on which the starter bounds it."""

    statistic: str
    relation: str = ">="
    is_rate: bool = True

    def claim(self, value: float | None, main: float | None) -> str | None:
        """Write a claim that `value` meets with a little to spare, and that can fail.

        `main` is the value of the main statistic, which gives a gap between amounts its scale.
        """
        if value is None or not math.isfinite(value):
            return None
        sign = 1 if self.relation == "<=" else -1
        if self.is_rate:
            is_near_perfect = (value if sign > 0 else 1 - value) < 0.03
            step = 1 if is_near_perfect and not self.statistic.startswith("gap") else 5
            percent = sign * step * math.ceil((sign * 100 * value + 1) / step)
            return f"{self.statistic} {self.relation} {percent}%" if 0 < percent < 100 else None
        if self.statistic.startswith("gap"):
            value += abs(main or 0) / 10
        if not value:
            return None
        step = 10 ** (math.floor(math.log10(abs(value))) - 1)
        bound = sign * step * math.ceil((sign * value + abs(value) / 20) / step)
        return f"{self.statistic} {self.relation} {bound:.12g}"


def round_range(least: float, greatest: float) -> str:
    """Write a range that holds 0 and both numbers, and ends at round ones.

    >>> round_range(25, 346), round_range(-0.3, 1)
    ('[0, 500]', '[-0.5, 1]')
    """

    def rounded_up(size: float) -> float:
        power = 10 ** math.floor(math.log10(size))
        return next(float(step * power) for step in (1, 2, 5, 10) if step * power >= size)

    low, high = -rounded_up(-least) if least < 0 else 0, rounded_up(greatest) if greatest > 0 else 0
    return f"[{low:.12g}, {high:.12g}]"


def scalar(text: str) -> str:
    """Write text as a YAML scalar, in quotes unless it is plainly safe."""
    is_safe = re.fullmatch(r'[\w./][\w./ ()<>=%`"-]*(?<! )', text)
    return text if is_safe else _quoted(text)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def sequence(texts: Sequence[str]) -> str:
    return f"[{', '.join(map(_quoted, texts))}]"


def mapping(columns: Mapping[str, Variable]) -> str:
    entries = (f"{_in_flow(key)}: {_in_flow(name_of(column))}" for key, column in columns.items())
    return f"{{{', '.join(entries)}}}"


def _in_flow(text: str) -> str:
    return text if text.isidentifier() else _quoted(text)


def name_of(column: Variable, role: str | None = None) -> str:
    """Write a column's name, in backticks if it is called like a role that it does not play."""
    name = " ".join(column.name.split())
    return f"`{name}`" if name in _MEANINGS and name != role else show_name(name)


@record
class Outline:
    """All of a starter but its bounds."""

    file: str
    guess: Guess = field(default_factory=Guess)
    keys: Mapping[str, Key] = field(default_factory=dict)  # besides `data` and the roles
    outcomes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # to declare, by column
    doubts: Mapping[str, str] = field(default_factory=dict)  # why a role is left to fill in
    given: frozenset[str] = frozenset()  # the columns whose roles were not guessed
    lists: tuple[str, ...] = ()  # the columns of lists, whose elements may be the cases
    between: str | None = None  # the range that is proposed for the amounts

    def roles(self) -> dict[str, Variable]:
        found = {role: getattr(self.guess, role) for role in _MEANINGS}
        return {role: column for role, column in found.items() if column}

    def judged(self) -> list[Variable]:
        """List the columns that the main requirements read."""
        guess = self.guess
        return (
            [guess.result.column] if guess.result else [*self.roles().values(), *guess.class_scores.values()]
        )

    def amounts(self) -> list[Variable]:
        """List the columns whose means have no confidence bound until their range is declared."""
        result = self.guess.result
        return self.judged() if self.guess.is_regression or (result and not result.is_rate) else []

    def columns(self) -> list[Variable]:
        return [*self.judged(), *self.guess.groups]

    def statistics(self) -> dict[str, Bounded]:
        """Map the id of each planned requirement to what it bounds. The first is the main one."""
        guess, found = self.guess, self._of_kind()
        main = next(iter(found.values()))
        splits = {group.name: name_of(group) for group in guess.groups}
        if guess.date:
            splits["month"] = f"month({name_of(guess.date)})"
        # A log's groups are models or tasks. They need not be alike, but each must be good enough.
        worst = "min" if main.relation == ">=" else "max"
        prefix, form, relation = ("worst", worst, main.relation) if guess.result else ("even-by", "gap", "<=")
        for number, (name, split) in enumerate(splits.items(), 1):
            name = "-".join([prefix, *re.findall(r"\w+", name.casefold())])
            name = name if name not in {prefix, *found} else f"{prefix}-{number}"
            found[name] = Bounded(f"{form}({main.statistic} by {split})", relation, main.is_rate)
        return found

    def _of_kind(self) -> dict[str, Bounded]:
        guess = self.guess
        if guess.result:
            (column, is_good, outcome, cutoff), is_rate = guess.result, guess.result.is_rate
            test = f" = {_quoted(outcome)}" if outcome else f" >= {cutoff}" if cutoff else ""
            event = name_of(column) + test
            bounded = Bounded(f"{'P' if is_rate else 'E'}({event})", ">=" if is_good else "<=", is_rate)
            return {"succeeds" if is_good else "rarely-fails": bounded}
        if guess.is_regression:
            errors = {CLOSE: Bounded("mae", "<=", False), "few-large-errors": Bounded("rmse", "<=", False)}
            return errors | {EXPLAINS: Bounded("r2")}
        if guess.kind == "several classes":
            found = {ACCURATE: "accuracy", "finds-each-class": "recall(average = macro)"}
            found["balanced"] = "f1(average = macro)"
            if guess.class_scores:
                found = (found if guess.prediction else {}) | {RANKS: "auc(average = macro)"}
        elif guess.score and not guess.prediction:
            found = {RANKS: "auc"}
        else:
            found = {ACCURATE: "accuracy", "thorough": "recall", "precise": "precision"}
            found |= {RANKS: "auc"} if guess.score else {}
        return {name: Bounded(statistic) for name, statistic in found.items()}

    def proposals(self) -> dict[str, str]:
        """Suggest the requirements that only their owner can decide on."""
        guess, found = self.guess, {}
        if guess.rival:
            found["beats-other-model"] = f"auc >= auc(score = {name_of(guess.rival)})"
        if guess.grade and guess.label and guess.label.event:
            found["grades-in-order"] = f"increasing(P(label) by {name_of(guess.grade)})"
        return found

    def remarks(self) -> Iterator[str]:
        """Say what was guessed, and what was not."""
        guess = self.guess
        yield f"kind: {guess.kind}"
        if guess.result:
            yield f"result: guessed {guess.result.column.name}"
        for role, column in self.roles().items():
            if role not in self.doubts:
                yield f"{role}: {'set to' if column.name in self.given else 'guessed'} {column.name}"
        for role, doubt in self.doubts.items():
            yield f"{role}: {doubt}"
        groups = listing(column.name for column in guess.groups)
        yield f"groups: guessed {groups}" if groups else "groups: not found"
        for name, key in self.keys.items():
            yield f"{name}: {'proposed' if key.is_proposal else 'set to'} {key.value}; {key.comment}"
        for name in self.outcomes:
            yield f"variables: listed the outcomes of {name}; check them"
        if self.between:
            yield f"variables: proposed the range {self.between}; {_RANGE}"
        for name, claim in self.proposals().items():
            yield f"{name}: proposed {claim}"

    def _variables(self) -> Iterator[str]:
        if self.outcomes:
            yield "    variables:  # each spelling is taken as an outcome of its own"
            yield from (f"      {scalar(name)}: {sequence(each)}" for name, each in self.outcomes.items())
        if self.between:
            yield f"      # {_RANGE}" if self.outcomes else f"    # variables:  # {_RANGE}"
            yield from (
                f"    #   {scalar(each.name)}: {{between: {self.between}}}" for each in self.amounts()
            )

    def text(self, claims: Mapping[str, str], proposals: Mapping[str, str]) -> str:
        """Write the spec, with the `proposals` commented out."""
        keys = {
            role: Key(scalar(name_of(each, role)), _MEANINGS[role]) for role, each in self.roles().items()
        }
        keys |= {role: Key(FILL_IN, doubt) for role, doubt in self.doubts.items()}
        lines = [
            "# A safety spec. Run it with: safetyspec check",
            "",
            "# What is known. The roles are guessed from the columns: check them.",
            "distributions:",
            f"  {NAME}:",
            f"    data: {scalar(self.file)}",
        ]
        for name, key in {**keys, **self.keys}.items():
            lines.append(f"    {'# ' * key.is_proposal}{name}: {key.value}  # {plain(key.comment)}")
        lines += self._variables()
        if self.guess.prediction and not self.guess.is_regression:
            lines += [
                "",
                "# What hurts. Bound it with a requirement such as P(harm) <= 1%.",
                "# harms:",
                "#   mistake: {when: prediction != label, cost: 100}",
            ]
        lines += [
            "",
            "# What must hold. Each bound is a little short of today's value: set it to what you need.",
            "requirements:",
            *(f"  {name}: {scalar(claim)}" for name, claim in claims.items()),
            *(f"  # {name}: {scalar(claim)}" for name, claim in proposals.items()),
        ]
        return "\n".join(lines) + "\n"
