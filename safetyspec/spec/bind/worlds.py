"""Bind the quantifiers over worlds: possible, necessary, lowest, highest and cardinality."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from safetyspec.core.diagnostics import AlreadyReported, Fault, suggestion
from safetyspec.core.outcomes import NO_YES
from safetyspec.core.terms import Term, Unknown, Variable, apply, columns, leaves
from safetyspec.spec.bind import constraints, measures
from safetyspec.spec.bind.conditions import is_variable
from safetyspec.spec.bind.groups import arguments
from safetyspec.spec.bind.scope import NotInDistribution, Scope
from safetyspec.spec.claims import (
    Measure,
    WorldQuantifier,
)
from safetyspec.statistics.support import OCCURS, OUTCOMES_IN, OUTCOMES_OF
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Comparison, Expression, Name, Prefix, conjunction


def _possible(
    what: Sequence[Expression], given: Sequence[Expression], call: Call, scope: Scope
) -> WorldQuantifier:
    """Bind `possible`, each part of which is a claim, or else an event that must be able to occur."""
    scope = scope.outside()

    def claims(parts: Sequence[Expression]) -> Term | None:
        try:
            return scope.but(may_be_event=True).events(parts)
        except NotInDistribution:
            if not scope.binder.distributions:
                raise
            return None

    def occurs(events: Sequence[Expression], under: str | None) -> tuple[Term, str]:
        own = replace(call, name=Name(call.span, ("possible",)), sets=(tuple(events),), given=())
        found = measures.bind(OCCURS, own, scope.but(under=under)).term
        assert isinstance(found, Measure)
        (event,) = found.inputs  # a harm, say, may depend on unknowns alone
        return found if columns(event) else event, found.places[0].source

    term, provided, under = claims(what), claims(given), scope.under
    if term is None:
        term, under = occurs([*what, *given] if provided is None else what, under)
    if provided is None:
        provided, _ = occurs(given, under)
    return WorldQuantifier("possible", term, show(call), provided)


def _over(call: Call, scope: Scope) -> tuple[Call, frozenset[str]]:
    """Take each `over = name` out of a call."""
    binder, names = scope.binder, set[str]()

    def is_keyword(value: Expression) -> bool:
        """Tell it from an event of a variable, or a claim about a value, that is called `over`."""
        if binder.is_variable("over") or "over" in (*binder.values, *binder.possibilities):
            return call.name.parts[-1].casefold() in ("lowest", "highest")
        return _dotted(value) in binder.possibilities or not any(
            each.has("over") for each in binder.namespaces()
        )

    def without(parts: Sequence[Expression]) -> Iterator[Expression]:
        for part in parts:
            match part:
                case Comparison(_, (Name(_, ("over",), False), value), ("=",)) if is_keyword(value):
                    names.add(_unknown_named(value, scope))
                case _:
                    yield part

    sets = tuple(tuple(without(parts)) for parts in call.sets)
    return replace(call, sets=sets, given=tuple(without(call.given))), frozenset(names)


def _dotted(value: Expression) -> str:
    return ".".join(value.parts) if isinstance(value, Name) else show(value)


def _unknown_named(value: Expression, scope: Scope) -> str:
    name = _dotted(value)
    if name in scope.binder.possibilities:
        return name
    if name in scope.binder.draft.broken:
        raise AlreadyReported
    hint = suggestion(name, list(scope.binder.possibilities), "unknowns")
    raise Fault(
        "bad-arguments", f'over takes an unknown, and there is none called "{name}"', value.span, hint
    )


def _ranging(leaf: WorldQuantifier, over: frozenset[str], scope: Scope) -> WorldQuantifier:
    """Limit a quantifier to some unknowns. Those that constraints tie to them must be given a value."""
    if not over:
        return leaf
    touching = (each for each in constraints.bind(scope.binder) if each.unknowns & over)
    tied = sorted({name for each in touching for name in each.unknowns - over})
    text = f"{leaf.text[:-1]}, {', '.join(f'over = {name}' for name in sorted(over))})"
    return replace(leaf, text=text, over=over, tied=tuple(map(Unknown, tied)))


def possible(call: Call, scope: Scope) -> Variable:
    call, over = _over(call, scope)
    parts = arguments(call, "possible(event or claim)")
    return Variable.of_event(show(call), _ranging(_possible(parts, call.given, call, scope), over, scope))


def necessary(call: Call, scope: Scope) -> Variable:
    call, over = _over(call, scope)
    parts = arguments(call, "necessary(event or claim)")
    claim = conjunction(call.span, parts)
    denial = Prefix(claim.span, "not", claim)
    text = replace(call, name=Name(call.span, ("possible",)), sets=((denial,),))
    refuted = _ranging(_possible([denial], call.given, text, scope), over, scope)
    return Variable.of_event(show(call), apply("not", refuted))


def extreme(call: Call, scope: Scope) -> Variable:
    call, over = _over(call, scope)
    (argument,), scope = arguments(call, f"{call.name.parts[-1]}(statistic)", 1), scope.outside()
    term, given = scope.number(argument), scope.events(call.given)
    lowest = call.name.parts[-1].casefold() == "lowest"
    leaf = WorldQuantifier("lowest" if lowest else "highest", term, show(call), given)
    return Variable(show(call), _ranging(leaf, over, scope))


def cardinality(call: Call, scope: Scope) -> Variable:
    first, *others = arguments(call, "cardinality(unknown, variable or event)")
    scope = scope.outside()
    try:
        subject = scope.but(may_be_event=True).bind(first)
    except NotInDistribution:
        if not scope.binder.distributions:
            raise
        return _outcomes(call, scope)
    unknowns = list(dict.fromkeys(leaf for leaf in leaves(subject.term) if isinstance(leaf, Unknown)))
    if len(unknowns) != 1 or others:
        raise Fault("bad-arguments", "cardinality counts the values of one unknown", first.span)
    claim = _possible(call.given, (), call, scope).term
    if subject.outcomes is NO_YES:
        subject, claim = Variable(unknowns[0].name, unknowns[0]), apply("and", subject.term, claim)
    return Variable(show(call), WorldQuantifier("cardinality", claim, show(call), variable=subject))


def _outcomes(call: Call, scope: Scope) -> Variable:
    """Count the outcomes of some variables, or those in an event."""
    found = measures.bind(OUTCOMES_OF, call, scope)
    assert isinstance(found.term, Measure)
    inner = scope.inside(scope.binder.namespace(found.term.places[0].source))
    are_variables = all(is_variable(each, inner) for each in call.sets[0])
    return found if are_variables else measures.bind(OUTCOMES_IN, call, scope)


OVER_WORLDS: Mapping[str, Callable[[Call, Scope], Variable]] = {
    "possible": possible,
    "necessary": necessary,
    "lowest": extreme,
    "highest": extreme,
    "cardinality": cardinality,
}
