"""Bind a requirement's waivers: check their groups, and make each `while` a requirement of its own."""

from collections.abc import Callable
from dataclasses import replace

from safetyspec.core.diagnostics import Fault, suggestion
from safetyspec.spec import draft
from safetyspec.spec.bind.distribution_choice import is_undecided
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.bound import Requirement, Waiver
from safetyspec.spec.claims import sources
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.tree import Call, walk

Bind = Callable[[draft.Requirement], list[Requirement]]


def bind(waiver: draft.Waiver, requirement: Requirement, scope: Scope, bind_claim: Bind) -> Waiver:
    _check_group(waiver, requirement)
    if waiver.condition is None:
        return Waiver(waiver.terms)
    declared, span = requirement.declared, waiver.condition.span
    read = [requirement.under] if requirement.under else sources(requirement.claim)
    is_settled = len(read) == 1 and (requirement.under is not None or not is_undecided(scope))
    has_groups = declared.for_each or any(
        isinstance(each, Call) and each.by for each in walk(waiver.condition)
    )
    claim = replace(
        declared,
        claim=waiver.condition,
        text=Scalar(waiver.terms.condition or "", span),
        under=(Scalar(read[0], span),) if is_settled else (),
        skip_groups_below=declared.skip_groups_below if has_groups else None,
        waivers=(),
    )
    try:
        (condition,) = bind_claim(claim)
    except Fault as fault:
        if fault.code != "nothing-to-restrict" or not is_settled:
            raise
        message = f"while is judged like {declared.name}, so it needs a statistic of {read[0]}"
        raise Fault(fault.code, message, span) from None
    return Waiver(waiver.terms, condition)


def _check_group(waiver: draft.Waiver, requirement: Requirement) -> None:
    declared = requirement.declared
    if declared.for_each and not requirement.for_each:
        return  # which file has the variables is not known yet
    names = [each.name for _, variables in requirement.for_each[:1] for each in variables]
    names += [each.name for each in declared.for_columns]
    for variable in waiver.variables:
        if variable.text.strip().casefold() not in map(str.casefold, names):
            message = f"{declared.name} is not grouped by {variable.text}"
            hint = suggestion(variable.text, names, "variables of its groups") or "it has no for_each"
            raise Fault("unknown-group", message, variable.span, hint)
