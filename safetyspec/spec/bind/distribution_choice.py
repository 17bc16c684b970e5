"""Choose the distribution that an expression is taken under, by trying to bind it under each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, product
from typing import TypeVar

from safetyspec.core.diagnostics import AlreadyReported, Fault, Span, listing
from safetyspec.spec.bind.functions import FUNCTIONS
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.scope import NotInDistribution, Scope, most_telling
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.printer import show, show_name, show_outcome
from safetyspec.syntax.tree import Call, Chain, Expression, Name, Prefix, Quoted, children

T = TypeVar("T")


def named_distribution(expressions: Iterable[Expression], scope: Scope) -> str | None:
    """Find the distribution that a variable names, as `train` in `E(train.income)`."""
    for each in atoms(expressions):
        match each:
            case Name(_, (first, *_, last)) if first in scope.binder.distributions:
                statistic = STATISTICS.get(last.casefold())
                is_statistic = (statistic and statistic.is_word) or scope.binder.metrics.used_by(each)
                if not is_statistic or _has_variable(scope.binder.namespace(first), last, scope):
                    return first
    return None


def _has_variable(rows: Namespace, name: str, scope: Scope) -> bool:
    """Tell whether a variable comes before a statistic of its name. A metric yields only to a known one."""
    return rows.surely_has(name) if name in scope.binder.metrics.declared else rows.has(name)


def choose(scope: Scope, span: Span, what: str, attempt: Callable[[Scope], T]) -> T:
    """Bind under the named distribution, else the spec's default if it can, else the only one that can.

    One that has the names but finds another fault, such as a misspelt outcome, counts as able: a mistake
    must not send a claim to some other distribution.
    """
    binder = scope.binder
    if scope.under is not None:
        return _attempted(attempt, binder.namespace(scope.under), scope)
    default = binder.default(scope.policy)
    able: dict[Namespace, T | Fault] = {}
    lacking: dict[Namespace, NotInDistribution] = {}
    others = (rows for rows in binder.visible(scope.policy) if rows is not default)
    for rows in chain([default] if default else [], others):
        try:
            able[rows] = _attempted(attempt, rows, scope)
        except NotInDistribution as lack:
            lacking[rows] = lack
        except Fault as fault:
            able[rows] = fault
        if rows is default and rows in able and rows.columns_known and _has(rows, scope.grouped_by, scope):
            break
    candidates = _narrowed(list(able), scope, default)
    if len(candidates) > 1:
        faults = [found for rows in candidates if isinstance(found := able[rows], Fault)]
        if len(faults) == len(candidates):
            raise faults[0]
        names = [rows.name for rows in candidates]
        hint = f"add under: {names[0]}, or write {show_name(names[0])}.{what}"
        if scope.policy:
            hint = f"add under: {names[-1]} to the entry {scope.policy} of include, or name one in the policy"
        raise Fault("ambiguous", f"{listing(names)} can each answer {what}", span, hint)
    if candidates:
        if is_undecided(scope) and isinstance(able[candidates[0]], Fault):
            candidates = list(able)
        if isinstance(found := able[candidates[0]], Fault):
            raise found
        if default is not None and candidates[0] is not default:
            _refuse_other_sample(candidates[0], default, lacking.get(default), scope, span, what)
        return found
    if binder.may_be_lost(what):
        raise AlreadyReported
    if lacking:
        raise most_telling(lacking.values())
    raise NotInDistribution("no-distribution", f"{what} needs a distribution, and this spec has none", span)


def _attempted(attempt: Callable[[Scope], T], rows: Namespace, scope: Scope) -> T:
    with rows.on_trial():
        return attempt(scope.inside(rows))


def _refuse_other_sample(
    chosen: Namespace, default: Namespace, lack: NotInDistribution | None, scope: Scope, span: Span, what: str
) -> None:
    """Refuse another sample in place of the default one, which may have lost a column."""
    if chosen.schema.sample and default.schema.sample and default.columns_known:
        why = lack.message if lack else f"it lacks {listing(map(show, scope.grouped_by), 'or')}"
        message = f"{default.name} cannot answer {what}, though {chosen.name} can: {why}"
        fixes = f"write {show_name(chosen.name)}.{what}, or add under: {chosen.name} to the requirement"
        raise Fault("other-sample", message, span, f"if {chosen.name} is meant, {fixes}")


def is_undecided(scope: Scope) -> bool:
    """Tell whether the default distribution has unknown columns, so that it may yet answer any claim."""
    default = scope.binder.default(scope.policy) if scope.under is None else None
    return default is not None and not default.columns_known


def _narrowed(able: list[Namespace], scope: Scope, default: Namespace | None) -> list[Namespace]:
    """Break a tie by known columns, then by the variables to group by, then in favour of the default."""
    known = [rows for rows in able if rows.columns_known]
    if len(known) > 1 and scope.grouped_by:
        known = [rows for rows in known if _has(rows, scope.grouped_by, scope)] or known
    if len(known) > 1 and able[0] is default:
        return able[:1]
    return known or able[:1]


def _has(rows: Namespace, expressions: Sequence[Expression], scope: Scope) -> bool:
    try:
        for expression in expressions:
            scope.inside(rows).bind(expression)
    except Fault as fault:
        return not isinstance(fault, NotInDistribution)
    return True


def bind_under_each(
    sources: Sequence[str], scope: Scope, expressions: Sequence[Expression], attempt: Callable[[Scope], T]
) -> dict[str, T]:
    """Bind under each of these distributions that has the variables. It is an error if none has."""
    found, lacking = {}, []
    for name in sources:
        try:
            found[name] = _attempted(attempt, scope.binder.namespace(name), scope)
        except NotInDistribution as lack:
            lacking.append(lack)
    if found:
        return found
    if lacking:
        if is_undecided(scope):
            return {}
        raise most_telling(lacking)
    message = "there is no statistic for this to apply to"
    raise Fault("nothing-to-restrict", message, expressions[0].span, "remove it")


def refuse_unrestricted(
    sources: Sequence[str], restricted: Sequence[str], scope: Scope, expressions: Sequence[Expression]
) -> None:
    """Refuse a restriction that applies to some of the distributions and would leave another one whole."""
    others = [scope.binder.namespace(name) for name in sources if name not in restricted]
    for having, other in product(map(scope.binder.namespace, restricted), others):
        if not having.columns_known or is_undecided(scope):  # which file answers is not known yet
            continue
        _refuse_one_sided(expressions, having, other)
        if having.schema.sample and other.schema.sample:
            text = listing(map(show, expressions))
            message = f"{text} restricts {having.name}, and {other.name} has none of its variables"
            raise Fault("unrestricted-sample", message, expressions[0].span, _either_fix(other))


def _either_fix(other: Namespace) -> str:
    name = show_name(other.name)
    return f"write whole({name}.…) to mean all of {other.name}, or give it the variable under define"


def _refuse_one_sided(expressions: Sequence[Expression], having: Namespace, other: Namespace) -> None:
    """Refuse a restriction of which the other distribution has only some variables."""
    theirs = {name.casefold() for name in other.names()}
    for each in atoms(expressions):
        word = each.text if isinstance(each, Quoted) else ".".join(each.parts)
        if isinstance(each, Name) and having.has(word):
            name = word
        elif _stands_alone(each, expressions) and (holders := having.holders(word)):
            name = holders[0][0].name
        else:
            continue
        if name.casefold() not in theirs:
            continue
        if name != word and not other.holders(word):
            message = f'{other.name} has {name} too, but only {having.name} lists "{word}"'
            raise Fault("ambiguous", message, each.span, f"write {show_name(name)} = {show_outcome(word)}")
        message = f"{other.name} has {name}, but not all the variables that restrict {having.name}"
        raise Fault("one-sided", message, each.span, _either_fix(other))


def _stands_alone(word: Expression, expressions: Sequence[Expression]) -> bool:
    """Tell whether a word is an event by itself, and not a side of a comparison."""
    joined = (each for each in expressions if isinstance(each, Chain | Prefix))
    return any(each is word for each in expressions) or any(_stands_alone(word, children(e)) for e in joined)


def atoms(expressions: Iterable[Expression]) -> Iterator[Name | Quoted]:
    """Yield the words of some expressions from left to right, except those inside statistics."""
    stack = list(expressions)[::-1]
    while stack:
        if isinstance(each := stack.pop(), Name | Quoted):
            yield each
        elif not isinstance(each, Call) or each.name.parts[-1].casefold() in FUNCTIONS:
            stack += children(each)[::-1]
