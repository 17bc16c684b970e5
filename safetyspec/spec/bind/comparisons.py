"""Bind comparisons and sets, and refuse a bound on the wrong scale."""

from itertools import pairwise, product

from safetyspec.core.diagnostics import Fault, located
from safetyspec.core.figures import figure
from safetyspec.core.ranges import UNIT
from safetyspec.core.terms import Apply, Constant, Term, Unknown, Variable, apply, columns, look_up, minus
from safetyspec.spec import draft
from safetyspec.spec.bind import names, order, percentages
from safetyspec.spec.bind.matching import is_outcome, no_outcome, same_outcome
from safetyspec.spec.bind.names import Candidate, Kind
from safetyspec.spec.bind.scope import NotInDistribution, Scope
from safetyspec.spec.bound import Continuum, Finite
from safetyspec.spec.claims import Compound, GroupAggregate, measures, natural_range
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import (
    Call,
    Chain,
    Comparison,
    Expression,
    Membership,
    Name,
    Numeral,
    Prefix,
    Quoted,
    children,
)

_YIELDING = (Kind.OUTCOME, Kind.HIDDEN)  # candidates that count only if no other fits


def bind(expression: Comparison | Membership, scope: Scope, within: Expression | None = None) -> Term:
    scope = scope.but(polarity=0) if scope.polarity else scope
    if isinstance(expression, Comparison):
        pairs = zip(pairwise(expression.operands), expression.relations, strict=True)
        events = (_relation(left, relation, right, within, scope) for (left, right), relation in pairs)
        return apply("and", *events)
    event = _any([_relation(expression.item, "=", option, within, scope) for option in expression.options])
    return apply("not", event) if expression.negated else event


def _any(events: list[Term]) -> Term:
    """Join events with `or`. Those that are outcomes of one variable become a single lookup table."""
    tables = [event for event in events if isinstance(event, Apply) and event.operator == "lookup"]
    if len(tables) == len(events) and len({event.arguments for event in tables}) == 1:
        return look_up(tables[0].arguments[0], map(max, zip(*(event.table for event in tables), strict=True)))
    return apply("or", *events)


def tolerance(expression: Expression, scope: Scope) -> Term:
    term = scope.number(expression)
    if isinstance(term, Constant) and not term.value >= 0:
        raise Fault("bad-tolerance", f"a tolerance cannot be {figure(term.value)}", expression.span)
    return term


def _relation(
    left: Expression, relation: str, right: Expression, within: Expression | None, scope: Scope
) -> Term:
    if relation in ("=", "!=") and within is None:
        event = _equality(left, right, scope)
        return event if relation == "=" else apply("not", event)
    try:
        (a, b), _ = scope.ordered((left, right))
    except Fault:
        ranks = None if within else order.ranks((left, right), (_spelling(left), _spelling(right)), scope)
        if ranks is None:
            raise
        return apply(relation, *ranks)
    _check_scale(a, b, left, right, scope)
    percentages.check(a, b, left, right, scope)
    if within is None:
        return apply(relation, a, b)
    slack = tolerance(within, scope)
    _check_scale(max(a, b, key=lambda term: isinstance(term, Compound)), slack, left, within, scope)
    if relation in ("=", "!="):
        close = apply("and", apply("<=", a, apply("+", b, slack)), apply(">=", a, minus(b, slack)))
        return close if relation == "=" else apply("not", close)
    return apply(relation, a, apply("+", b, slack) if "<" in relation else minus(b, slack))


def _spelling(expression: Expression) -> str | None:
    """Return the text of an expression that may be an outcome as typed."""
    match expression:
        case Name(_, parts, False):
            return ".".join(parts)
        case Quoted(_, text) | Numeral(_, text, _, None):
            return text
        case Prefix(_, "-", Numeral(_, text, _, None)):
            return f"-{text}"
    return None


def _meanings(expression: Expression, scope: Scope) -> list[Candidate]:
    if isinstance(expression, Quoted):
        return []
    if not isinstance(expression, Name):
        return [Candidate(Kind.EXPRESSION, scope.bind(expression))]
    found = names.candidates(expression, scope)
    hidden = [each for each in found if each.kind is Kind.VARIABLE and not each.fallback]
    if hidden and any(each.kind is Kind.ROLE for each in found):
        names.refuse_hidden(expression, found, scope)
        found = [each._replace(kind=Kind.HIDDEN) if each is hidden[0] else each for each in found]
    return [each._replace(fallback=True) if each.kind in _YIELDING else each for each in found]


def _equality(left: Expression, right: Expression, scope: Scope) -> Term:
    """Bind `=`. A word or number is matched against the other side's outcomes before it is read as a name."""
    lacking: list[NotInDistribution] = []
    _refuse_hyphens(left, right, scope)
    _refuse_hyphens(right, left, scope)

    def meanings(side: Expression) -> list[Candidate]:
        try:
            return _meanings(side, scope)
        except NotInDistribution as lack:  # a word such as `risk` may yet be an outcome
            if _spelling(side) is None:
                raise
            lacking.append(lack)
            return []

    sides = (left, meanings(left)), (right, meanings(right))
    spelt = [
        (word, event)
        for (side, found), (word, its) in (sides, sides[::-1])
        if (event := _as_outcome(side, found, word, nameless=not its)) is not None
    ]
    for side, found in sides:
        for each in found:
            if each.variable.outcomes is not None and not each.fallback:
                scope.check_type(each.variable, "outcomes", side.span)
    readings = [found for _, found in sides]
    for word, event in spelt:
        at = word is right
        readings[at] = [
            each for each in readings[at] if not each.fallback and each.kind is not Kind.STATISTIC
        ]
        if isinstance(word, Name) and readings[at]:
            paired, _ = _as_variables(readings[0], readings[1], left, right, scope)
            if kinds := [pair[at].kind for pair, other in paired if other != event]:
                raise names.ambiguous(word, [Kind.OUTCOME, *kinds])
        return event
    paired, faults = _as_variables(readings[0], readings[1], left, right, scope)
    firm = [(pair, event) for pair, event in paired if not any(each.fallback for each in pair)] or paired[:1]
    if len({event for _, event in firm}) > 1:
        index = 1 if len({pair[0].variable.term for pair, _ in firm}) == 1 else 0  # the ambiguous side
        if isinstance(name := (left, right)[index], Name):
            raise names.ambiguous(name, [pair[index].kind for pair, _ in firm])
    if firm:
        return firm[0][1]
    raise lacking[0] if lacking else _mismatch(sides, faults, scope)


def _refuse_hyphens(word: Expression, other: Expression, scope: Scope) -> None:
    """Refuse an unquoted outcome that parses as arithmetic, such as `self-harm` or `18-25`."""
    if not isinstance(word, Chain) or word.operators[0] not in "-+/" or scope.rows is None:
        return
    pieces = zip(map(_spelling, word.operands), (*word.operators, ""), strict=True)
    text = "".join(f"{piece}{operator}" for piece, operator in pieces)
    for variable in (each.variable for each in _meanings(other, scope)):
        if variable.outcomes is not None and variable.outcomes.find(text) is not None:
            message = f'{text} reads as arithmetic, and {variable.name} has the outcome "{text}"'
            raise Fault("unquoted-outcome", message, word.span, f'put it in quotes: "{text}"')


def _as_outcome(side: Expression, found: list[Candidate], word: Expression, nameless: bool) -> Term | None:
    """Build the event that one side, whose meanings were `found`, has the outcome that `word` spells."""
    if (text := _spelling(word)) is None:
        return None
    events: dict[Kind, Term] = {}
    for kind, variable, fallback in sorted(found, key=lambda each: each.fallback):
        listed = variable.outcomes is not None and kind is not Kind.OUTCOME
        # Nothing is known of an unread variable's outcomes, so a word that is no name must be one of them.
        fits = listed or isinstance(word, Quoted) or (variable.unread and nameless)
        yields = events and fallback and (kind in _YIELDING or variable.unread)
        if fits and not yields and (event := is_outcome(variable, text)) is not None:
            events[kind] = event
            if fallback and kind is Kind.VARIABLE:  # `label = 1` is the class 1 of a column called label
                events.pop(Kind.ROLE, None)
    if len(set(events.values())) > 1 and isinstance(side, Name):
        raise names.ambiguous(side, list(events))
    return next(iter(events.values()), None)


def _as_variables(
    first: list[Candidate], second: list[Candidate], left: Expression, right: Expression, scope: Scope
) -> tuple[list[tuple[tuple[Candidate, Candidate], Term]], list[Fault]]:
    """Equate each meaning of one side with each of the other. Return the events, and the faults."""
    paired, faults = [], []
    for a, b in product(first, second):
        try:
            with located(right.span):
                paired.append(((a, b), _equal(a.variable, b.variable, left, right, scope)))
        except Fault as fault:
            faults.append(fault)
    return paired, faults


def _equal(a: Variable, b: Variable, left: Expression, right: Expression, scope: Scope) -> Term:
    for variable, other, expression in ((a, b, right), (b, a, left)):
        if variable.outcomes is None:
            continue
        # `7` is not `007`, though `0.5` is `50%`.
        text = None if isinstance(expression, Name) else _spelling(expression)
        if text and isinstance(other.term, Constant):
            if "%" not in text + "".join(variable.outcomes.names):
                raise no_outcome(variable, text)
        elif isinstance(domain := _domain(other.term, scope), Finite) and other.outcomes is not None:
            for code in range(domain.count if columns(variable.term) else 0):
                name = other.label(other.term.table[code] if isinstance(other.term, Apply) else code)
                if is_outcome(variable, name) is None:
                    raise no_outcome(variable, name)
    if a.outcomes is None and b.outcomes is None:
        _check_scale(a.term, b.term, left, right, scope)
        percentages.check(a.term, b.term, left, right, scope)
        for variable, other in ((a, b), (b, a)):
            if not (isinstance(other.term, Constant) and other.term.value % 1 == 0):
                scope.check_type(variable, "outcomes", left.span)
    return same_outcome(a, b)


def _mismatch(
    sides: tuple[tuple[Expression, list[Candidate]], ...], faults: list[Fault], scope: Scope
) -> Exception:
    (left, first), (right, second) = sides
    for found, word, meanings in ((first, right, second), (second, left, first)):
        variables = [
            each.variable for each in found if each.kind is not Kind.OUTCOME and each.variable.outcomes
        ]
        if variables and (text := _spelling(word)) is not None and all(each.fallback for each in meanings):
            if isinstance(word, Name) and not meanings and scope.binder.is_variable(word.parts[-1]):
                return names.unknown_name(word, scope)
            fault = no_outcome(variables[-1], text)
            fault.span = word.span
            return fault
    for side, found in sides:
        if isinstance(side, Name) and all(each.kind is Kind.OUTCOME for each in found):
            return names.unknown_name(side, scope)
    if faults:
        return faults[0]
    return Fault("unknown-outcome", f"{show(left)} cannot be {show(right)}", right.span)


def _domain(term: Term, scope: Scope) -> Finite | Continuum | None:
    """Return what an unknown, or a field of one, ranges over."""
    if isinstance(term, Apply) and term.operator == "lookup":
        term = term.arguments[0]
    return scope.binder.unknowns[term.name] if isinstance(term, Unknown) else None


def _check_scale(a: Term, b: Term, left: Expression, right: Expression, scope: Scope) -> None:
    for statistic, bound, named, expression in ((a, b, left, right), (b, a, right, left)):
        if isinstance(statistic, Constant):
            continue
        units = [each.statistic.unit for each in measures(statistic)] if has_unit(expression, scope) else []
        if units and not any(units):
            message = f"{show(named)} is not an information measure, so its bound has no unit"
            raise Fault("bad-unit", message, expression.span)
        if natural_range(statistic) != UNIT:
            continue
        for value in _values(bound, scope):
            if value.value + value.error < 0 or value.value - value.error > 1:
                shown = figure(value.value, UNIT, digits=10)
                hint = f"did you mean {shown}%?" if 1 < value.value <= 100 else None
                is_ratio = isinstance(statistic, GroupAggregate) and statistic.kind == "ratio"
                if is_ratio and 1 < value.value < 10:
                    hint = f"a ratio is lowest over highest, so write >= {figure(1 / value.value)}"
                message = f"{show(named)} lies between 0 and 1, so it cannot be held against {shown}"
                raise Fault("out-of-range", message, expression.span, hint)


def _values(term: Term, scope: Scope) -> list[Constant]:
    """List the values of a number or an unknown, and none for anything that is computed."""
    match term, _domain(term, scope):
        case Constant() as constant, _:
            return [constant]
        case Unknown(), Continuum(low, high):
            return [Constant.of(low), Constant.of(high)]
        case Apply(table=table), Finite(count=count):
            return list(map(Constant.of, table[:count]))
    return []


def has_unit(expression: Expression, scope: Scope) -> bool:
    """Tell whether an expression that binds is written in bits or nats, perhaps through `values`."""
    stack, seen = [expression], set()
    while stack:
        match stack.pop():
            case Numeral(unit=str()):
                return True
            case Name(_, (name,)) if name not in seen:
                seen.add(name)
                if isinstance(value := scope.binder.values.get(name), draft.Value):
                    stack.append(value.expression)
            case Call():
                pass
            case other:
                stack.extend(children(other))
    return False
