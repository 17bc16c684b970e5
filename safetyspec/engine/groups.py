"""Find the groups of `for_each` and `by`, and aggregate over them with `gap`, `ratio`, `min` and `max`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from safetyspec.core import functions, limits
from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.figures import figure
from safetyspec.core.joint import Joint, Undefined, distinct
from safetyspec.core.model import View, together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.results import Json
from safetyspec.core.terms import Variable
from safetyspec.engine import combinations, trends
from safetyspec.engine.context import Group
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.notes import DroppedRows, ExtremeGroup, Note, SkippedGroups, UngroupedRows
from safetyspec.engine.result import EvalResult, merged
from safetyspec.spec.claims import TRENDS, GroupAggregate, Grouping, with_terms
from safetyspec.statistics.support import OUTCOMES_OF


class Groups(NamedTuple):
    kept: list[Group]
    skipped: list[Group]
    dropped: int  # rows that are in no group, because a cell that makes the groups is missing

    def noted(self, skip_below: float) -> EvalResult:
        """Report the groups and the rows that were left out."""
        evidence: dict[str, Json] = {}
        cautions: list[Note] = []
        if self.skipped:
            evidence["skipped_groups"] = [
                {"group": group.labels, "rows": group.rows} for group in self.skipped
            ]
            cautions.append(
                SkippedGroups(tuple((str(group), group.rows) for group in self.skipped), skip_below)
            )
        if self.dropped:
            evidence["dropped_rows"] = self.dropped
            cautions.append(UngroupedRows(self.dropped))
        return EvalResult(UNDEFINED, evidence=evidence, cautions=tuple(cautions))


def find(by: Grouping, evaluator: Evaluator, empty: bool = True) -> Groups:
    """List the groups that occur in any of the distributions, and the `empty` ones that a sample declares."""
    found: dict[Group, list[int]] = {}
    samples = dropped = 0
    least = evaluator.context.skip_below
    occurring = together(lambda each: _occurring(*each, evaluator, empty), by)
    for (_, variables), (joint, lost) in zip(by, occurring, strict=True):
        samples, dropped = samples + (joint.counts is not None), dropped + lost
        if len(by) == 1 or not least:  # these are sure to be kept, so refuse before naming them all
            limit(len(joint) if joint.counts is None else int(np.sum(joint.counts >= least)))
        names = tuple(variable.name for variable in by[0][1])
        keys = (each.keys(column) for each, column in zip(variables, joint.keys.T.tolist(), strict=True))
        for index, (key, values) in enumerate(zip(zip(*keys, strict=True), joint.keys.tolist(), strict=True)):
            counts = found.setdefault(Group(key, names, by, variables, tuple(values), None), [])
            if joint.counts is not None:
                counts.append(int(joint.counts[index]))
    groups = [
        replace(group, rows=min(counts, default=0) * (len(counts) == samples)) if samples else group
        for group, counts in found.items()
    ]
    kept = [group for group in groups if group.rows is None or group.rows >= least]
    limit(len(kept))
    return Groups(kept, [group for group in groups if group.rows is not None and group.rows < least], dropped)


def limit(count: float) -> None:
    """Refuse more groups than a report can hold."""
    if count > limits.GROUPS:
        shown = "infinitely many" if count == np.inf else f"{count:,.0f}"
        message = f"this makes {shown} groups, past the limit of {limits.GROUPS:,}"
        raise Fault("too-large", message, hint="cut a number with bins, or use skip_groups_below")


def _occurring(
    source: str, variables: tuple[Variable, ...], evaluator: Evaluator, empty: bool
) -> tuple[Joint, int]:
    """Count the groups of one distribution, and the rows that are in none."""
    terms = [evaluator.resolve(variable.term) for variable in variables]
    if evaluator.context.spec.sources[source].distribution is None:
        raise Fault("wrong-kind", f"{source} is a graph, which has no groups")
    view = evaluator.view(source, terms)
    if not evaluator.context.spec.sources[source].schema.sample:
        # A joint lists only a law's likely values, so count them all first.
        if any(variable.outcomes is None for variable in variables):
            count = OUTCOMES_OF.function(view, with_terms(variables, evaluator.resolve))
            assert isinstance(count, Number)
            limit(float(count))
        return view.joint(*terms), 0
    joint = view.joint(*terms)
    size = view.size() if joint.weight.enclosure is None else None
    if not empty:
        return joint, size.dropped if size else 0
    keys = combinations.possible(with_terms(variables, evaluator.resolve), joint.keys, view)
    if keys is None and not evaluator.context.skip_below:
        message = f"the declared outcomes have over {combinations.MOST:,} combinations, each a group"
        raise Fault("too-large", message, hint="skip_groups_below: 1 keeps only those that have rows")
    keys = joint.keys if keys is None else np.concatenate([joint.keys, keys])
    if len(distinct(keys)) > len(joint):
        assert joint.counts is not None
        counts = np.append(joint.counts, np.zeros(len(keys) - len(joint)))
        joint = Joint.of(keys, Number.exact(counts), counts)
    return joint, size.dropped if size else 0


def aggregate(leaf: GroupAggregate, evaluator: Evaluator) -> EvalResult:
    """Evaluate a term in each group, and reduce the values to one."""
    require_steady(leaf, evaluator)
    return compared(leaf, *per_group(leaf, evaluator))


def require_steady(leaf: GroupAggregate, evaluator: Evaluator) -> None:
    """Raise `Undefined` if a group's rows vary over a box of worlds, as part of the box may skip it."""
    context = evaluator.context
    if context.skip_below and any(value.enclosure for value in evaluator.world.values()):
        inner = evaluator.narrowed(given=context.given + leaf.given)
        in_groups = (inner.narrowed(within=(*context.within, group)) for group in find(leaf.by, inner).kept)
        together(View.size, (each.view(name) for each in in_groups for name, _ in leaf.by))


def per_group(leaf: GroupAggregate, evaluator: Evaluator) -> tuple[Mapping[Group, EvalResult], EvalResult]:
    """Evaluate the term in each group. Also return the notes on what was left out."""
    context = evaluator.context
    inner = evaluator.narrowed(given=context.given + leaf.given)
    groups = find(leaf.by, inner)
    found = together(
        lambda group: inner.narrowed(within=(*context.within, group)).result(leaf.term), groups.kept
    )
    return dict(zip(groups.kept, found, strict=True)), groups.noted(context.skip_below)


def compared(
    leaf: GroupAggregate, found: Mapping[Group, EvalResult], left_out: EvalResult, allow_percent: bool = True
) -> EvalResult:
    """Reduce the results of the groups to their gap, ratio, minimum, maximum or least step."""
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
        if hits := sum(_dropped(part, "dropped_hits") for part in parts):
            evidence["dropped_hits"] = hits
        cautions += (DroppedRows(None, dropped, hits),)
    rows = sum(part.rows or 0 for part in parts) if any(part.rows is not None for part in parts) else None
    result = EvalResult(UNDEFINED, rows=rows, evidence=evidence, cautions=cautions)
    try:
        if leaf.kind in TRENDS:
            step = trends.least_step(leaf.kind, found)
            number, reasons = step.number, step.reasons
            evidence.update(step.evidence)
        else:
            number, reasons = _spread(leaf.kind, groups, parts, allow_percent)
    except Undefined as why:
        return replace(result, doubts=(f"{leaf.text} is undefined: {why}",))
    return replace(result, number=number, reasons=reasons, doubts=merged(number, parts).doubts[:3])


def _dropped(result: EvalResult, key: str = "dropped_rows") -> int:
    count = result.evidence.get(key)
    return count if isinstance(count, int) else 0


def _spread(
    kind: str, groups: Sequence[Group], parts: Sequence[EvalResult], allow_percent: bool
) -> tuple[Number, tuple[Note, ...]]:
    if len(groups) < (2 if kind in ("gap", "ratio") else 1):
        raise Undefined(f"there is only the group {groups[0]}" if groups else "there is no group")
    values = Number.stack([part.number for part in parts])
    if undefined := np.flatnonzero(np.isnan(values.value)).tolist():
        why = next(iter(parts[undefined[0]].doubts), "the value is undefined")
        raise Undefined(f"for {listing((str(groups[index]) for index in undefined), most=3)}, {why}")
    low, high = functions.smallest(values), functions.largest(values)

    def note(end: str, index: int) -> Note:
        part = parts[index]
        return ExtremeGroup(end, str(groups[index]), float(part.number), part.rows, part.hits, allow_percent)

    ends = note("lowest", int(values.value.argmin())), note("highest", int(values.value.argmax()))
    if kind in ("min", "max"):
        return (low, ends[:1]) if kind == "min" else (high, ends[1:])
    if kind == "gap":
        number = (high - low).flush_to_zero().clipped(0, np.inf)
    elif (negative := functions.negation(functions.at_least(low, 0))).value == 1:
        raise Undefined("a ratio of negative values has no meaning")
    else:
        number = functions.choose(negative, UNDEFINED, (low / high).clipped(0, 1))
    if np.isnan(number.value):
        raise Undefined(f"every group has the value {figure(float(high))}")
    return number, ends
