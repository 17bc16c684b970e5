"""Bind `harms`, and build the variables `cost` and `harm` that they give a distribution."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from safetyspec.core.diagnostics import AlreadyReported, Fault, Span, listing, suggestion
from safetyspec.core.terms import FALSE, TRUE, Constant, Term, Variable, apply
from safetyspec.models.data import gaps
from safetyspec.spec import draft
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.scope import NotInDistribution
from safetyspec.spec.bound import Harm
from safetyspec.spec.claims import unrestricted
from safetyspec.spec.harm_kinds import Selector, units
from safetyspec.syntax.printer import show_outcome

if TYPE_CHECKING:
    from safetyspec.spec.bind.binder import Binder

_ALWAYS: Term = Constant(-math.inf)  # the threshold of an entry with no cost


def entry(declared: draft.Harm, rows: Namespace) -> Harm:
    """Bind one harm under one distribution, once. Raise what is wrong with it there."""
    if declared.name not in rows.harms:
        # Should a statistic in the entry lead back to it, this is what it finds.
        rows.harms[declared.name] = Fault("circular", f"{declared.name} is defined by itself", declared.span)
        scope = rows.scope.but(section="harms", under=None)
        try:
            with rows.on_trial():
                when, amount = scope.event(declared.when), Variable("cost", FALSE)
                cost, threshold = amount.term, _ALWAYS
                if declared.cost is not None:
                    amount = scope.bind(declared.cost, "number")
                    cost, own = scope.as_number(amount, declared.cost), declared.threshold
                    threshold = shared_threshold(rows.binder) if own is None else scope.number(own)
            when, cost, threshold = unrestricted((when, cost, threshold))
            drops = rows.schema.drops_incomplete
            harm = Harm(declared, rows.name, when, cost, threshold, FALSE, amount.continuous, drops)
            rows.harms[declared.name] = replace(harm, harmful=harmful([harm]))
        except Fault as fault:
            rows.harms[declared.name] = fault
        except BaseException:
            del rows.harms[declared.name]
            raise
    if isinstance(found := rows.harms[declared.name], Fault):
        raise found
    return found


def shared_threshold(binder: "Binder") -> Term:
    if (expression := binder.draft.harm_threshold) is None:
        return FALSE

    def build() -> Term:
        if mixed := _mixed_units([each for each in binder.draft.harms if not each.span.policy]):
            hint = "give each harm its own threshold"
            raise Fault("mixed-units", f"one harm_threshold cannot serve costs in {mixed}", hint=hint)
        return binder.scope.number(expression)

    return binder.once("harm_threshold", "harm_threshold", expression.span, build)


def _mixed_units(harms: Sequence[draft.Harm]) -> str | None:
    """Name the units of the costs, if there are several."""
    found = units(harms)
    return listing(unit or "no unit" for unit in found) if len(found) > 1 else None


def named(name: str, rows: Namespace, span: Span) -> Harm:
    """Bind a harm that an expression at `span` needs."""
    try:
        harm = entry(rows.binder.harms[name], rows)
    except NotInDistribution as lack:
        message = f"{rows.name} does not have the variables of the harm {name}"
        hint = f"line {lack.span.line}: {lack.message}"
        raise NotInDistribution("harm-elsewhere", message, span, hint) from None
    is_foreign = span.policy and harm.declared.span.file != span.file
    return _as_policy_reads(harm, span.policy, rows.binder) if is_foreign else harm


def _as_policy_reads(harm: Harm, policy: str, binder: "Binder") -> Harm:
    """Limit a harm of another file: a gain counts as 0, and the policy's `harm_threshold` caps its own."""
    harm = replace(harm, cost=apply("max", harm.cost, 0))
    if (cap := binder.draft.included(policy).harm_threshold) is not None:
        harm = replace(harm, threshold=apply("min", harm.threshold, unrestricted(binder.scope.number(cap))))
    return replace(harm, harmful=harmful([harm]))


def every(rows: Namespace, span: Span) -> list[Harm]:
    if not rows.binder.harms:
        raise NotInDistribution("no-harms", "this spec declares no harms", span, "add a harms section")
    return [named(name, rows, span) for name in rows.binder.harms]


def selected(selector: Selector, rows: Namespace, span: Span) -> list[Harm]:
    """Bind the entries of one class or unit."""
    binder = rows.binder
    if found := selector.select(binder.draft.harms):
        for harm in binder.draft.harms:
            _refuse_doubtful(harm, selector)
        return [named(harm.name, rows, span) for harm in found]
    if "harms" in binder.draft.broken.values():
        raise AlreadyReported
    known = list(dict.fromkeys(filter(None, map(selector.of, binder.draft.harms))))
    hint = suggestion(selector.wanted, known, "units" if selector.key == "unit" else "classes")
    raise Fault(f"unknown-{selector.key}", f'no harm has the {selector.key} "{selector.wanted}"', span, hint)


def _refuse_doubtful(harm: draft.Harm, selector: Selector) -> None:
    """Refuse an entry that a selector leaves out, though its author may have meant it to be in."""
    key, wanted, own = selector.key, selector.wanted, selector.of(harm)
    if own is not None and own != wanted and own.casefold() == wanted.casefold():
        message = f'the {key} "{own}" of {harm.name} differs from "{wanted}" only in case'
        raise Fault("two-spellings", message, harm.span, "spell them alike, or tell them apart by more")
    if own is None and key == "unit" and harm.cost is not None and not harm.span.policy:
        message = f"the cost of {harm.name} has no unit, so it may or may not be in {wanted}"
        raise Fault("mixed-units", message, harm.span, "give it a unit")


def cost_of(harms: Sequence[Harm], span: Span) -> Variable:
    """Add up the costs of those entries that have one, which must share their unit."""
    priced = [harm for harm in harms if harm.declared.cost is not None]
    if not priced:
        message = f"there is no cost for {listing(harm.declared.name for harm in harms)}"
        raise Fault("no-cost", message, span, "give a cost, or bound a probability such as P(harm)")
    if mixed := _mixed_units([harm.declared for harm in priced]):
        unit = show_outcome(next(harm.declared.unit for harm in priced if harm.declared.unit))
        hint = f"choose one, as in risk(unit = {unit}) or cost(unit = {unit})"
        raise Fault("mixed-units", f"costs in {mixed} cannot be added up", span, hint)
    return Variable("cost", incurred(*priced), continuous=any(harm.continuous for harm in priced))


def incurred(*harms: Harm) -> Term:
    """Add up the costs of some entries. A dropped row that is a known harm stays, with its known costs."""
    total = _sum(harms)
    if not (known := _known(harms)):
        return total
    rescued = apply("and", gaps.lacks_any(total), gaps.surely(_exceeding(known)))
    return apply("if", rescued, _sum(known), total)


def total_cost(rows: Namespace, span: Span) -> Variable:
    return cost_of(every(rows, span), span)


def any_harm(rows: Namespace, span: Span) -> Variable:
    return Variable.of_event("harm", harmful(every(rows, span)))


def harmful(harms: Sequence[Harm]) -> Term:
    """Build the event of a harm, which a row that is known to be in it satisfies without its other cells."""
    if not (known := _known(harms)):
        return _exceeding(harms)
    # With no threshold, any cost at all makes a harm, so one that is missing is taken to.
    unpriced = (
        apply("and", harm.when, gaps.lacks_any(harm.cost))
        for harm in harms
        if harm.threshold == FALSE and gaps.read_directly(harm.cost)
    )
    return apply("or", gaps.surely(apply("or", _exceeding(known), *unpriced)), _exceeding(harms))


def _known(harms: Sequence[Harm]) -> list[Harm]:
    """Under `missing: drop`, narrow each entry to the rows that show both it and its cost."""
    return [
        replace(harm, when=apply("and", gaps.surely(harm.when), apply("not", gaps.lacks_any(harm.cost))))
        for harm in harms
        if harm.drops
    ]


def _sum(harms: Sequence[Harm]) -> Term:
    return apply("+", *(apply("if", harm.when, harm.cost, 0) for harm in harms))


def _exceeding(harms: Sequence[Harm]) -> Term:
    """Build the event that a cost is above its threshold, alone or with those that share the threshold."""
    events = [apply("and", harm.when, apply(">", harm.cost, harm.threshold)) for harm in harms]
    # An entry that is a harm whenever it occurs need not be added to the others.
    pools: dict[str, list[Harm]] = {}
    for harm in harms:
        is_shared = harm.declared.threshold is None or harm.declared.pool
        if is_shared and apply(">", harm.cost, harm.threshold) != TRUE:
            pools.setdefault(harm.declared.pool, []).append(harm)
    for sharing in pools.values():
        # Nor can costs exceed 0 together unless one does alone.
        if len(sharing) > 1 and sharing[0].threshold != FALSE:
            some = apply("or", *(harm.when for harm in sharing))
            events.append(apply("and", some, apply(">", _sum(sharing), sharing[0].threshold)))
    return apply("or", *events)


# The variables that a `harms` section adds to each distribution.
HARM_VARIABLES = {"cost": total_cost, "harm": any_harm}
