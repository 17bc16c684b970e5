"""Find unused declarations, uncovered harms and stale waivers. A finding is made only where it is certain."""

from collections.abc import Sequence

from safetyspec.core.diagnostics import Diagnostic, Log
from safetyspec.core.figures import assignments
from safetyspec.core.results import Result, Waiver
from safetyspec.review.mentions import implied, words
from safetyspec.review.usage import Usage
from safetyspec.spec import draft
from safetyspec.spec.bound import Spec
from safetyspec.spec.claims import WorldQuantifier, walk
from safetyspec.spec.policies.standalone import is_placeholder


def review(spec: Spec, log: Log, results: Sequence[Result] | None = None) -> None:
    """Log the findings about declarations and waivers. `check` passes its results, and `lint` has none."""
    usage = Usage(spec)
    _waivers(spec.draft, results or (), log)
    if not usage.is_complete:
        _unused(spec, {each.name for each in spec.draft.distributions}, log)
        return  # the others wait for a values file, and may read any harm or distribution
    _harms(spec, log)
    read = usage.read()
    _unused(spec, read, log)
    if results is None:
        from safetyspec.review import methods  # which loads the confidence methods

        methods.review(spec, log)
    if results is None and not _is_epistemic(spec, usage, read):
        message = "no requirement uses a possibility or a confidence, so what is not known is left out"
        hint = "give a sample a confidence, or put what nobody knows under possibilities"
        span = spec.draft.requirements[0].span
        log.add(Diagnostic("note", "no-epistemic-requirement", message, span, hint))


def _harms(spec: Spec, log: Log) -> None:
    read = {name for requirement in spec.requirements for name in requirement.harms}
    for harm in spec.draft.harms:
        if harm.name not in read:
            hint = "bound it, as in P(harm) <= 1% or risk <= 100"
            log.warn("uncovered-harm", f"no requirement reads the harm {harm.name}", harm.span, hint)


def _waivers(written: draft.Draft, results: Sequence[Result], log: Log) -> None:
    by_id: dict[str, list[Result]] = {}
    for result in results:
        by_id.setdefault(result.id, []).append(result)
    for requirement in written.requirements:
        for waiver in requirement.waivers:
            _waiver(waiver.terms, requirement.name, by_id.get(requirement.name, ()), log)


def _waiver(waiver: Waiver, name: str, results: Sequence[Result], log: Log) -> None:
    if not waiver.in_force:
        message = f"the waiver of {name} ended on {waiver.until}"
        log.warn("expired-waiver", message, waiver.span, "remove it, or agree on a new date")
    covered = [results[index] for index in waiver.covered(results)]
    if results and all(each.verdict == "pass" for each in covered):
        where = f" where {assignments(dict(waiver.group))}" if waiver.group else ""
        message = f"{name} {'passes' if covered else 'has no result'}{where}, so it needs no waiver"
        log.warn("stale-waiver", message, waiver.span, "remove it, so that it cannot hide a new failure")


def _unused(spec: Spec, read: set[str], log: Log) -> None:
    written = spec.draft
    idle = [each for each in written.distributions if each.name not in read and not is_placeholder(each)]
    declared: list[tuple[str, draft.Declared]] = [
        *(("value", each) for each in written.values),
        *(("metric", each) for each in written.metrics),
        *(("possibility", each) for each in written.possibilities),
        *(("distribution", each) for each in idle),
        *(("definition", each) for each in written.definitions),
    ]
    used = words(written, *written.possibilities) | implied(spec, written.requirements) if declared else set()
    for noun, each in declared:
        if each.name not in used:
            log.warn("unused", f"nothing uses the {noun} {each.name}", each.span, "remove it, or use it")
    if written.harm_threshold and all(harm.threshold or not harm.cost for harm in written.harms):
        log.warn("unused", "no harm uses harm_threshold", written.harm_threshold.span, "remove it")


def _is_epistemic(spec: Spec, usage: Usage, read: set[str]) -> bool:
    """Tell whether some requirement allows for what is not known: by confidence or over worlds."""
    terms = [term for each in spec.requirements for term in each.terms]
    return (
        any(each.confidence for each in spec.requirements)
        or any(
            (each.confidence and each.name in usage.unopened and len(usage.unopened) > 1)
            or (isinstance(each.body, draft.Data) and each.body.missing == "unknown")
            for each in spec.draft.distributions
            if each.name in read
        )
        or bool(usage.unknowns(terms))
        or any(isinstance(leaf, WorldQuantifier) for leaf in walk(*terms))
    )
