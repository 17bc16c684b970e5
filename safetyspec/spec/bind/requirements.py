"""Bind each requirement: its claim, its restrictions, its confidence and the value to report."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import chain

from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import figure
from safetyspec.core.terms import Apply, Term, Variable, apply, minus
from safetyspec.spec import draft, keywords
from safetyspec.spec.bind import groups, repeated_cases, requirement_checks, waivers
from safetyspec.spec.bind.distribution_choice import is_undecided
from safetyspec.spec.bind.namespace import ROLES
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.bound import BoundDistribution, Requirement, sources_read
from safetyspec.spec.claims import Measure, measures
from safetyspec.spec.draft import EVERY_HARM
from safetyspec.spec.harm_kinds import selector
from safetyspec.syntax.tree import Call, Comparison, Expression, Name, Numeral, Quoted, Within, walk

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
Bounds = tuple[tuple[str, Term], ...]


def confidence_level(expression: Expression, scope: Scope) -> float:
    level = scope.constant(expression)
    if not 0.5 < level < 1:
        hint = f"did you mean {level:g}%?" if 50 < level < 100 else "the usual choice is 95%"
        shown = figure(level, (0.5, 1))
        message = f"a confidence lies strictly between 50% and 100%, so it cannot be {shown}"
        raise Fault("out-of-range", message, expression.span, hint)
    return level


def bind(
    declared: draft.Requirement, scope: Scope, sources: Mapping[str, BoundDistribution], is_claim: bool = True
) -> list[Requirement]:
    """Bind a requirement under each distribution of its `under`. `eval` also passes plain numbers."""
    scope = scope if scope.policy == declared.span.policy else scope.but(policy=declared.span.policy)
    unders = [scope.binder.distribution_name(name.text, name.span) for name in declared.under]
    found = [_under(declared, scope.but(under=under)) for under in unders] or [_under(declared, scope)]
    requirement_checks.refuse_idle_under(declared, found)
    undecided = not declared.under and is_undecided(scope)
    if not undecided:
        requirement_checks.refuse_idle_skip(declared, found, sources)
    samples = [_samples(each, sources) if scope.binder.has_samples else [] for each in found]
    has_faulty = not sources.keys() >= scope.binder.distributions.keys()
    may_read_sample = any(samples) or undecided or has_faulty
    if declared.confidence is not None and not (may_read_sample or scope.binder.may_be_lost(declared.name)):
        span = declared.span if isinstance(declared.confidence, str) else declared.confidence.span
        raise Fault("no-sample", "confidence is about a sample, and this claim reads none", span)
    found = [
        replace(requirement, confidence=levels)
        if (levels := _confidence(declared, read, scope, sources))
        else requirement
        for requirement, read in zip(found, samples, strict=True)
    ]
    for requirement, read in zip(found, samples, strict=True):
        if any(repeated_cases.has_copies(sources[name]) for name in read):
            repeated_cases.check(requirement, sources, scope.binder.words, scope.binder.log)
    for requirement in found if is_claim else ():
        requirement_checks.refuse_count_ratios(requirement, scope.binder.distributions)
        for name in requirement.confidence:
            sources[name].schema.check_design()
    return [_with_waivers(each, scope, sources) for each in found] if declared.waivers else found


def _with_waivers(found: Requirement, scope: Scope, sources: Mapping[str, BoundDistribution]) -> Requirement:
    bind_claim = partial(bind, scope=scope, sources=sources)
    bound = (waivers.bind(each, found, scope, bind_claim) for each in found.declared.waivers)
    return replace(found, waivers=tuple(bound))


def _confidence(
    declared: draft.Requirement, samples: list[str], scope: Scope, sources: Mapping[str, BoundDistribution]
) -> dict[str, float]:
    """Give each sample the requirement's confidence level, or else its own."""
    if declared.confidence is None:
        return {name: level for name in samples if (level := sources[name].confidence)}
    if isinstance(declared.confidence, str):  # `confidence: none`
        return {}
    return dict.fromkeys(samples, confidence_level(declared.confidence, scope))


def _samples(requirement: Requirement, sources: Mapping[str, BoundDistribution]) -> list[str]:
    read = sources_read(requirement.terms, sources)
    return [name for name in read if name in sources and sources[name].schema.sample]


def _under(declared: draft.Requirement, scope: Scope) -> Requirement:
    claim = scope.but(polarity=1).event(declared.claim)
    requirement_checks.refuse_fixed_values(declared, claim)
    subject, bounds = _subject(_without_metric(declared.claim, scope), claim, scope)
    least = 0.0 if declared.skip_groups_below is None else scope.constant(declared.skip_groups_below)
    if declared.skip_groups_below is not None and (least < 0 or least % 1):
        message = "skip_groups_below is a whole number of rows"
        raise Fault("out-of-range", message, declared.skip_groups_below.span)
    return Requirement(
        declared,
        claim,
        scope.under,
        subject,
        bounds,
        groups.restriction([declared.given] if declared.given else [], claim, scope),
        groups.grouping(declared.for_each, claim, scope),
        least,
        _harms_read(declared, scope),
    )


def _without_metric(claim: Expression, scope: Scope) -> Expression:
    """Write out a claim that is just a metric, whose comparison gives the value to report."""
    metrics = scope.binder.metrics
    return metrics.written_out(claim) if metrics.used_by(claim) else claim


def _names_no_harm(call: Call) -> bool:
    """Tell whether a call has no arguments but roles, as `risk(prediction = champion)` has."""
    return not keywords.split(call, ROLES)[0]


def _harms_read(declared: draft.Requirement, scope: Scope) -> tuple[str, ...]:
    """List the harms that a claim reads, also through values, metrics and `define`. `risk` reads all."""
    binder = scope.binder
    stack, seen = [declared.claim] if binder.harms else [], set[str]()
    while stack:
        for each in walk(stack.pop()):
            is_word = isinstance(each, Call) and (_names_no_harm(each) or binder.metrics.used_by(each))
            name = each.name if isinstance(each, Call) and is_word else each
            if isinstance(each, Call) and each.name.parts[-1].casefold() in EVERY_HARM:
                for chosen in filter(None, map(selector, chain.from_iterable(each.sets))):
                    seen.update(harm.name for harm in chosen.select(binder.draft.harms))
            if isinstance(name, Quoted) and name.text in binder.harms:
                seen.add(name.text)
            if not isinstance(name, Name) or (word := name.parts[-1]) in seen:
                continue
            named = binder.values.get(word) or binder.metrics.declared.get(word)
            if word.casefold() in EVERY_HARM and not name.backticked and named is None:
                is_event = word.casefold() == "harm"
                seen.update(harm.name for harm in binder.draft.harms if is_event or harm.cost is not None)
            seen.add(word)
            defines = (define for each in binder.distributions.values() for define in each.define)
            stack += draft.expressions((named, *(d for d in defines if d.name == word)))
    return tuple(name for name in binder.harms if name in seen)


def _subject(expression: Expression, claim: Term, scope: Scope) -> tuple[Variable | None, Bounds]:
    """Split a lone comparison into the side that is reported as its value, and that side's bounds."""
    slack = None
    if isinstance(expression, Within):
        if isinstance(expression.claim, Call) and isinstance(claim, Apply):
            return Variable("", claim.arguments[0]), (("<=", claim.arguments[1]),)
        slack, expression = scope.number(expression.tolerance), expression.claim
    if not isinstance(expression, Comparison):
        return None, ()
    match expression.operands, claim, slack:  # the usual claim, whose sides need not be bound again
        case (_, Numeral()), Apply("<" | "<=" | ">" | ">=" as relation, (Measure() as side, bound)), None:
            return Variable("", side), ((relation, bound),)
    try:
        terms, dates = scope.ordered(expression.operands)
    except Fault:  # an equality of outcomes has no value
        return None, ()
    index = max(
        range(len(terms)),
        key=lambda at: (bool(measures(terms[at])), _is_named(expression.operands[at]), -at),
    )
    bounds = [(MIRRORED[expression.relations[index - 1]], terms[index - 1])] if index else []
    bounds += [(expression.relations[index], terms[index + 1])] if index + 1 < len(terms) else []
    if slack is not None:
        bounds = [each for relation, bound in bounds for each in _loosened(relation, bound, slack)]
    return Variable("", terms[index], dates=dates), tuple(bounds)


def _is_named(expression: Expression) -> bool:
    return any(isinstance(each, Name | Call) for each in walk(expression))


def _loosened(relation: str, bound: Term, slack: Term) -> Bounds:
    low, high = minus(bound, slack), apply("+", bound, slack)
    if relation in ("=", "!="):
        return ((">=", low), ("<=", high)) if relation == "=" else ()
    return ((relation, high if "<" in relation else low),)
