"""Fit a starter to a data file, so that it holds only requirements that were tried on that file."""

import math
from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from safetyspec.api.preparing import working
from safetyspec.api.starter.outline import (
    ACCURATE,
    CLOSE,
    EXPLAINS,
    FILL_IN,
    NAME,
    RANKS,
    ROWS,
    Key,
    Outline,
    mapping,
    name_of,
    round_range,
    scalar,
)
from safetyspec.api.starter.surveying import first_error, survey
from safetyspec.core.diagnostics import Fault, Log, listing
from safetyspec.engine import scheduler
from safetyspec.spec.bind.driver import bind
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.load import load_with

_MISSING = {
    "unknown": "some cells are missing; a requirement passes only if it holds whatever they are",
    "error": "some cells are missing; check stops until you fill them, or write drop to leave their rows out",
}
_FEW_INCOMPLETE = 0.05  # of the rows

Values = Mapping[str, float | None]  # of each statistic that has one, by requirement


class Starter(NamedTuple):
    text: str
    remarks: tuple[str, ...] = ()  # what was guessed, and what was not


class _Trial(NamedTuple):
    values: Values
    codes: set[str]  # of the faults that the others met
    imputable: bool  # whether `missing: unknown` applies to any column


def example() -> Starter:
    return Starter(files(__package__).joinpath("starter.yaml").read_text("utf-8"))


def fitted(data: Path, written: str, roles: Mapping[str, str], options: Options) -> Starter:
    """Write a spec for the file `data`, which the spec names as `written`. Guess all but `roles`."""
    options = replace(options, data={NAME: data})
    outline, values = _settled(_with_classes(survey(written, roles, options)), options)
    outline = replace(outline, doubts=_doubts(outline, values))
    outline = replace(outline, between=_range(outline, values))
    claims, proposals, main = {}, outline.proposals(), next(iter(outline.statistics()))
    for name, bounded in outline.statistics().items():
        is_backwards = "auc" in bounded.statistic and _is_backwards(values)
        claim = bounded.claim(values.get(name), values.get(main))
        if claim and not outline.doubts and not is_backwards:
            claims[name] = claim
        else:
            proposals[name] = f"{bounded.statistic} {bounded.relation} {FILL_IN}"
    if main not in claims:  # a count, or evenness, is no gate by itself
        claims = {main: proposals.pop(main), **claims}
    rows = 10 ** (len(str(int(values[ROWS] or 1))) - 1)
    text = outline.text({ROWS: f"count >= {rows}", **claims}, proposals)
    remarks = list(outline.remarks())
    if _is_backwards(values) and "score" not in outline.doubts:
        remarks.append(f"score: {_reversal(outline)}")
    if outline.doubts:
        named = " and ".join(f"--{role} COLUMN" for role in outline.doubts)
        remarks.append(f"replace each {FILL_IN}, or delete the spec and run init again with {named}")
    elif FILL_IN in claims[main]:
        today = "undefined" if values.get(main) is None else f"{values[main]:.3g}"
        statistic = outline.statistics()[main].statistic
        remarks.append(f"{main}: {statistic} is {today}, which suggests no bound; replace {FILL_IN} by yours")
    else:
        remarks.append("bounds: a little short of today's values; set them to what you need")
    return Starter(text, tuple(remarks))


def _with_key(outline: Outline, name: str, key: Key) -> Outline:
    return replace(outline, keys={**outline.keys, name: key})


def _with_classes(outline: Outline) -> Outline:
    guess = outline.guess
    if guess.class_scores:
        return _with_key(outline, "score", Key(mapping(guess.class_scores), "one for each class"))
    if guess.positive:
        return _with_key(outline, "positive", Key(guess.positive, "the class that recall is about"))
    if guess.classes and guess.kind == "binary":
        return _with_key(outline, "positive", Key(FILL_IN, f"for recall, choose {guess.choices}", True))
    return outline


def _settled(outline: Outline, options: Options) -> tuple[Outline, Values]:
    """Try the statistics, and add the key that settles each fault that they meet."""
    try:
        trial = _tried(outline, options)
    except Fault as fault:
        if fault.code == "tallies" and outline.guess.count:
            key = "count", Key(scalar(name_of(outline.guess.count)), "how many cases each row stands for")
        elif fault.code == "bad-weight" and "count" not in outline.keys and "weight" in outline.keys:
            key = "weight", Key(outline.keys["weight"].value, "once no weight is below 0", True)
        else:
            raise
        outline = _with_key(outline, *key)
        trial = _tried(outline, options)
    if trial.codes & {"twin-outcomes", "two-spellings"}:
        listed = {
            column.name: column.shown for column in outline.columns() if column.shown and not column.event
        }
        outline = replace(outline, outcomes={**listed, **outline.outcomes})
        trial = _tried(outline, options)
    if "missing-cell" in trial.codes and outline.judged():
        return _with_missing_cells(outline, trial.values[ROWS] or 0, options)
    return outline, trial.values


def _with_missing_cells(outline: Outline, rows: float, options: Options) -> tuple[Outline, Values]:
    """Choose a policy for missing cells, and find the values on the complete rows.

    Bounds near those values keep a starter from passing on cells that nobody has seen.
    """

    def under(policy: str) -> Outline:
        return _with_key(outline, "missing", Key(policy, _MISSING[policy]))

    values = dict(_tried(_with_key(outline, "missing", Key("drop", "")), options, complete=True).values)
    unknown = _tried(under("unknown"), options)
    if not unknown.imputable or unknown.values.get(next(iter(outline.statistics()))) is None:
        return under("error"), values
    if (values[ROWS] or 0) < (1 - _FEW_INCOMPLETE) * rows:
        return under("unknown"), values
    defined = [name for name, value in values.items() if value is not None]
    # A few cells are taken at their worst, unless that would hide a perfect copy of the label.
    return under("unknown"), values | {
        name: unknown.values.get(name) for name in defined if values[name] != 1
    }


def _range(outline: Outline, values: Values) -> str | None:
    """Propose one range for all the amounts, which holds what the file has."""
    ends = [values.get(name) for name in _extremes(outline)]
    known = [end for end in ends if end is not None and math.isfinite(end)]
    if outline.doubts or known != ends or not any(known):
        return None
    return round_range(min(known), max(known))


def _extremes(outline: Outline) -> dict[str, str]:
    roles = {column.name: role for role, column in outline.roles().items()}
    return {
        f"{end}-{index}": f"{end}({name_of(column, roles.get(column.name))})"
        for index, column in enumerate(outline.amounts())
        for end in ("min", "max")
    }


def _is_backwards(values: Values) -> bool:
    auc = values.get(RANKS)
    return auc is not None and auc < 0.5


def _reversal(outline: Outline) -> str:
    if outline.guess.score is None:
        return "the scores run backwards (their auc is below 50%); check the class of each"
    name = name_of(outline.guess.score, "score")
    return f"{name} runs backwards (its auc is below 50%); write 1 - {name}, or choose the other class"


def _doubts(outline: Outline, values: Values) -> dict[str, str]:
    """Say which roles are left to fill in, and why."""
    guess, doubts = outline.guess, {}
    if guess.result:
        return {}
    others = f"; the candidates are {listing(guess.candidates, 'or', 12)}" if guess.candidates else ""
    if not guess.label:
        doubts["label"] = f"not found{others}"
    elif (r2 := values.get(EXPLAINS)) is not None and r2 <= 0 and guess.label.name not in outline.given:
        doubts["label"] = f"{guess.label.name} is predicted no better than by its mean{others}"
    if guess.prediction:
        if values.get(ACCURATE) == 1 or values.get(CLOSE) == 0:
            doubts["prediction"] = f"{guess.prediction.name} is a copy of the label{others}"
    elif not (guess.score or guess.class_scores):
        doubts["prediction"] = f"not found{others}"
    elif values.get(RANKS) == 1:
        name = guess.score.name if guess.score else "it"
        doubts["score"] = f"{name} gives the label away, as its auc is 100%{others}"
    elif _is_backwards(values):
        doubts["score"] = _reversal(outline)
    return doubts


def _tried(outline: Outline, options: Options, complete: bool = False) -> _Trial:
    """Evaluate the statistics on the file, or with `complete` on the rows that lack no cell."""
    log = Log()
    values: Values = {}
    imputable = False
    given = ""
    if complete:
        roles = {column.name: role for role, column in outline.roles().items()}
        tests = [f"not missing({name_of(each, roles.get(each.name))})" for each in outline.judged()]
        given = f"\n    given: {scalar(' and '.join(tests))}"
    statistics = {ROWS: "count"} | {name: each.statistic for name, each in outline.statistics().items()}
    text = outline.text({}, {})
    for name, statistic in (statistics | _extremes(outline)).items():
        text += f"  {name}:\n    require: {scalar(f'{statistic} >= 0')}{given}\n"
    with working(log) as resources:
        spec, _ = bind(load_with(lambda _: text.encode(), Path("init"), log), options, log, resources)
        requirements = spec.requirements if NAME in spec.sources else ()
        results, _ = scheduler.evaluate(spec, requirements, log, options.progress)
        values = {result.id: result.value for result in results}
        imputable = any(
            each.distribution and each.distribution.unknown_cells for each in spec.sources.values()
        )
    if values.get(ROWS) is None:
        raise first_error(log)
    return _Trial(values, {found.code for found in log.diagnostics}, imputable)
