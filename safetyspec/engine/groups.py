"""The groups of `for_each` and `by`, and `gap`, `ratio`, `min` and `max` over them."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from safetyspec.core import functions, limits, outcomes
from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.figures import assignments, counted, figure
from safetyspec.core.joint import Joint, Undefined, distinct
from safetyspec.core.model import together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.records import altered, record
from safetyspec.core.results import Json
from safetyspec.core.terms import Term, Variable
from safetyspec.engine.reading import Reading, merged
from safetyspec.spec.claims import Across, Grouping, with_terms
from safetyspec.statistics.support import OUTCOMES_OF

if TYPE_CHECKING:
    from safetyspec.engine.evaluator import Evaluator


@record
class Group:
    keys: tuple[str, ...]  # the same in every distribution that has the group
    names: tuple[str, ...]
    by: Grouping = field(compare=False)
    variables: tuple[Variable, ...] = field(compare=False)  # in the distribution where it was first found
    values: tuple[float, ...] = field(compare=False)  # of those variables
    rows: int | None = field(compare=False)  # in the sample that has the fewest

    @property
    def labels(self) -> dict[str, str]:
        return {
            name: each.label(value)
            for name, each, value in zip(self.names, self.variables, self.values, strict=True)
        }

    def __str__(self) -> str:
        return ", ".join(
            variable.spelt[int(value)]
            if variable.spelt
            else assignments({variable.name: variable.label(value)})
            for variable, value in zip(self.variables, self.values, strict=True)
        )

    def values_in(self, source: str) -> list[tuple[Term, float]]:
        """The terms that make the group in one distribution, with their values. None, if it lacks them."""
        variables = dict(self.by).get(source, ())
        if variables is self.variables:
            return [(variable.term, value) for variable, value in zip(variables, self.values, strict=True)]
        return [
            (each.term, _value(each, label))
            for each, label in zip(variables, self.labels.values(), strict=False)
        ]


def _value(variable: Variable, label: str) -> float:
    if variable.outcomes is not None:
        return -1 if (code := variable.outcomes.find(label)) is None else code
    value = (outcomes.day if variable.dates else outcomes.number)(label)
    return np.inf if value is None else value


class Groups(NamedTuple):
    kept: list[Group]
    skipped: list[Group]
    dropped: int  # rows that are in no group, because a cell that makes the groups is missing

    def noted(self, skip_below: float) -> Reading:
        """What must be said about the groups and the rows that were left out."""
        evidence: dict[str, Json] = {}
        cautions = []
        if self.skipped:
            evidence["skipped_groups"] = [
                {"group": group.labels, "rows": group.rows} for group in self.skipped
            ]
            names = listing(f"{group} ({group.rows:,})" for group in self.skipped)
            cautions.append(f"skipped for having under {counted(skip_below, 'row')}: {names}")
        if self.dropped:
            evidence["dropped_rows"] = self.dropped
            cautions.append(f"in no group, for a missing cell: {counted(self.dropped, 'row')}")
        return Reading(UNDEFINED, evidence=evidence, cautions=tuple(cautions))


def find(by: Grouping, evaluator: "Evaluator") -> Groups:
    """Those that occur in any of the distributions, and those that a sample declares and has no row of."""
    found: dict[Group, list[int]] = {}
    samples = dropped = 0
    least = evaluator.setting.skip_below
    for (_, variables), (joint, lost) in zip(
        by, together(lambda each: _occurring(*each, evaluator), by), strict=True
    ):
        samples, dropped = samples + (joint.counts is not None), dropped + lost
        if len(by) == 1 or not least:  # these are sure to be kept, so refuse before naming them all
            _limit(len(joint) if joint.counts is None else int(np.sum(joint.counts >= least)))
        names = tuple(variable.name for variable in by[0][1])
        keys = zip(
            *(each.keys(column) for each, column in zip(variables, joint.keys.T.tolist(), strict=True)),
            strict=True,
        )
        for index, (key, values) in enumerate(zip(keys, joint.keys.tolist(), strict=True)):
            counts = found.setdefault(Group(key, names, by, variables, tuple(values), None), [])
            if joint.counts is not None:
                counts.append(int(joint.counts[index]))
    groups = [
        altered(group, rows=min(counts, default=0) * (len(counts) == samples)) if samples else group
        for group, counts in found.items()
    ]
    kept = [group for group in groups if group.rows is None or group.rows >= least]
    _limit(len(kept))
    return Groups(kept, [group for group in groups if group.rows is not None and group.rows < least], dropped)


def _limit(count: float) -> None:
    if count > limits.GROUPS:
        shown = "infinitely many" if count == np.inf else f"{count:,.0f}"
        message = f"this makes {shown} groups, past the limit of {limits.GROUPS:,}"
        raise Fault("too-large", message, hint="cut a number with bins, or use skip_groups_below")


def _occurring(source: str, variables: tuple[Variable, ...], evaluator: "Evaluator") -> tuple[Joint, int]:
    terms = [evaluator.resolve(variable.term) for variable in variables]
    if evaluator.setting.spec.sources[source].distribution is None:
        raise Fault("wrong-kind", f"{source} is a graph, which has no groups")
    view, whole = evaluator.view(source, terms), evaluator.narrowed(given=(), within=())
    if not evaluator.setting.spec.sources[source].outline.sample:
        if any(
            variable.outcomes is None for variable in variables
        ):  # a joint lists only a law's likely values
            count = OUTCOMES_OF.function(view, with_terms(variables, evaluator.resolve))
            assert isinstance(count, Number)
            _limit(float(count))
        return view.joint(*terms), 0
    declared = [index for index, variable in enumerate(variables) if variable.outcomes and variable.declared]
    questions = [(view, terms), *((whole.view(source, [terms[index]]), [terms[index]]) for index in declared)]
    joint, *margins = together(lambda question: question[0].joint(*question[1]), questions)
    empty: list[tuple[float, ...]] = []
    for index, margin in zip(declared, margins, strict=True):
        absent = sorted(set(range(len(variables[index].outcomes or ()))) - set(margin.keys[:, 0].tolist()))
        others = distinct(np.delete(joint.keys, index, axis=1)).tolist() if len(terms) > 1 else [[]]
        _limit(len(absent) * len(others))
        empty += [(*rest[:index], code, *rest[index:]) for code, rest in product(absent, others)]
    size = view.size() if joint.weight.reach is None else None
    if empty:
        assert joint.counts is not None
        counts = np.append(joint.counts, np.zeros(len(empty)))
        joint = Joint.of(np.concatenate([joint.keys, empty]), Number.exact(counts), counts)
    return joint, size.dropped if size else 0


def readings(leaf: Across, evaluator: "Evaluator") -> tuple[Mapping[Group, Reading], Reading]:
    """The statistic in each group, and what there is to say about those left out."""
    setting = evaluator.setting
    evaluator = evaluator.narrowed(given=setting.given + leaf.given)
    groups = find(leaf.by, evaluator)
    found = together(
        lambda group: evaluator.narrowed(within=(*setting.within, group)).reading(leaf.term), groups.kept
    )
    return dict(zip(groups.kept, found, strict=True)), groups.noted(setting.skip_below)


def across(leaf: Across, evaluator: "Evaluator") -> Reading:
    return compared(leaf, *readings(leaf, evaluator), evaluator.setting.percent)


def compared(
    leaf: Across, found: Mapping[Group, Reading], left_out: Reading, percent: bool = False
) -> Reading:
    groups, parts = list(found), list(found.values())
    table = [
        {
            "group": group.labels,
            "value": None if np.isnan(part.number.value) else float(part.number),
            "rows": part.rows,
        }
        for group, part in found.items()
    ]
    evidence: dict[str, Json] = {**left_out.evidence, "groups": table}
    cautions = left_out.cautions
    if dropped := max(sum(_dropped(part) - _dropped(left_out) for part in parts), 0):
        evidence["dropped_rows"] = dropped + _dropped(left_out)
        cautions += (f"the groups leave out {counted(dropped, 'row')} with a missing cell",)
    rows = sum(part.rows or 0 for part in parts) if any(part.rows is not None for part in parts) else None
    reading = Reading(UNDEFINED, rows=rows, evidence=evidence, cautions=cautions)
    try:
        number, reasons = _spread(leaf.kind, groups, parts, percent)
    except Undefined as why:
        return altered(reading, doubts=(f"{leaf.text} is undefined: {why}",))
    return altered(reading, number=number, reasons=reasons, doubts=merged(number, parts).doubts[:3])


def _dropped(reading: Reading) -> int:
    return count if isinstance(count := reading.evidence.get("dropped_rows"), int) else 0


def _spread(
    kind: str, groups: Sequence[Group], parts: Sequence[Reading], percent: bool
) -> tuple[Number, tuple[str, ...]]:
    if len(groups) < (2 if kind in ("gap", "ratio") else 1):
        raise Undefined(f"there is only the group {groups[0]}" if groups else "there is no group")
    values = Number.stack([part.number for part in parts])
    if undefined := np.flatnonzero(np.isnan(values.value)).tolist():
        why = next(iter(parts[undefined[0]].doubts), "the value is undefined")
        raise Undefined(f"for {listing((str(groups[index]) for index in undefined), most=3)}, {why}")
    low, high = functions.smallest(values), functions.largest(values)

    def described(word: str, index: int) -> str:
        part = parts[index]
        counts = "" if part.hits is None else f" ({part.hits:,} of {part.rows:,})"
        value = figure(float(part.number), percent=percent and bool(counts))
        return f"{word}: {value}{counts} for {groups[index]}"

    ends = described("lowest", int(values.value.argmin())), described("highest", int(values.value.argmax()))
    if kind in ("min", "max"):
        return (low, ends[:1]) if kind == "min" else (high, ends[1:])
    if kind == "gap":
        number = (high - low).snapped().clipped(0, np.inf)
    elif (negative := functions.negation(functions.at_least(low, 0))).value == 1:
        raise Undefined("a ratio of negative values has no meaning")
    else:
        number = functions.choose(negative, UNDEFINED, (low / high).clipped(0, 1))
    if np.isnan(number.value):
        raise Undefined(f"every group has the value {figure(float(high))}")
    return number, ends
