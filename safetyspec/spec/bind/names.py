"""Name resolution: list what a name can mean where it stands. If two meanings fit, that is an error."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import AlreadyReported, Fault, listing
from safetyspec.core.terms import Constant, Variable
from safetyspec.spec import draft
from safetyspec.spec.bind import harms, hints
from safetyspec.spec.bind.matching import among
from safetyspec.spec.bind.namespace import ROLES, Namespace
from safetyspec.spec.bind.roles import Classes
from safetyspec.spec.bind.scope import NotInDistribution, Scope, Want
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import RESERVED
from safetyspec.syntax.printer import show, show_name, show_outcome
from safetyspec.syntax.tree import Call, Name, Quoted

HARM_WORDS = frozenset(harms.HARM_VARIABLES)
# The faults of a statistic that some distribution can answer.
_ANSWERABLE = ("ambiguous", "other-sample")


class Kind(StrEnum):
    """What a name refers to. The value is how a message says it."""

    VARIABLE = "the variable"
    HIDDEN = "the variable behind the role"  # one that is called label, say, while another plays that role
    ROLE = "the role"  # yes/no, where `positive` makes it so
    CLASS = "the class"  # what plays a role, with its own outcomes
    OUTCOME = "the outcome"
    VALUE = "the value"
    UNKNOWN = "the unknown"
    METRIC = "the metric"
    STATISTIC = "the statistic"
    HARM = "the harm"
    HARM_VARIABLE = "the harms' variable"
    EXPRESSION = "the expression"  # a side of a comparison that is not a name


class Candidate(NamedTuple):
    """One meaning of a name."""

    kind: Kind
    variable: Variable
    fallback: bool = False  # counts only if nothing else fits


def resolve(name: Name, scope: Scope, want: Want) -> Candidate:
    """Choose the one meaning of a name that has the wanted type."""
    found = candidates(name, scope)
    if not found:
        raise unknown_name(name, scope)
    if want in ("event", "number"):  # beside `=` or `<`, a role keeps its classes
        found = [_as_positive(each, name, scope, want) for each in found]
    if len(found) == 1:
        return found[0]
    fitting = [each for each in found if _fits(each, want)] or found
    best = [each for each in fitting if not each.fallback] or fitting[:1]
    if len({each.variable.term for each in best}) > 1:
        raise ambiguous(name, [each.kind for each in best])
    if want != "any":  # of a column that is called label, 2 may be a class and 1 that it is positive
        refuse_hidden(name, fitting, scope)
    return best[0]


def resolve_quoted(quoted: Quoted, scope: Scope, want: Want) -> Variable:
    """Resolve quoted text that stands by itself: a bare outcome, or a date."""
    if scope.rows is not None and (event := _bare_outcome(quoted.text, scope.rows)):
        return event
    if want == "event":
        # In a file that was not opened, it may yet be an outcome of the label or the prediction.
        if scope.rows is not None and (column := scope.rows.variable(quoted.text)) and column.unread:
            return column
        raise unknown_name(quoted, scope)
    if (day := outcomes.day(quoted.text)) is not None:
        return Variable(quoted.text, Constant.of(day), dates=True)
    message = f"{show(quoted)} is an outcome, which goes beside = or in a set"
    raise Fault("misplaced-outcome", message, hint=f"a variable's name goes in backticks: `{quoted.text}`")


def _as_positive(candidate: Candidate, name: Name, scope: Scope, want: Want) -> Candidate:
    """Read a bare label or prediction as the event that it is the positive class."""
    rows, word = scope.rows, name.parts[-1]
    if candidate.kind is not Kind.ROLE or rows is None or (classes := _classes(word, rows, scope)) is None:
        return candidate
    if want == "number" and candidate.variable.event is None:  # several classes keep their own numbers
        return candidate
    event = classes.is_positive()
    if event == candidate.variable.event:
        return candidate
    return candidate._replace(variable=Variable.of_event(word, event))


def _classes(word: str, rows: Namespace, scope: Scope) -> Classes | None:
    """Pair a role with the other side, where `positive` bears on it."""
    if word == "score" or scope.role is not None or not rows.positive or (own := rows.role(word)) is None:
        return None
    return Classes(own, rows.role("label" if word == "prediction" else "prediction"), rows.positive)


def refuse_hidden(name: Name, found: Sequence[Candidate], scope: Scope) -> None:
    """Refuse a role that would be taken before a variable of its name, which holds something else."""
    terms = {each.kind: each.variable.term for each in found if not each.variable.unread}
    if Kind.ROLE not in terms or terms.get(Kind.VARIABLE, terms[Kind.ROLE]) == terms[Kind.ROLE]:
        return
    assert scope.rows is not None
    message = f"{show(name)} could be the role or the variable of that name, which differ"
    hint = hints.for_hidden_variable(name.parts[-1], scope.rows)
    fault = Fault("hidden-variable", message, name.span, hint)
    if scope.section == "define":  # a definition is bound once, for all who read it
        raise fault
    scope.rows.defer(fault)


def _fits(candidate: Candidate, want: Want) -> bool:
    if want == "event":
        return candidate.variable.event is not None
    if want == "any":
        return True
    is_ordered = (candidate.variable.number or candidate.variable.date) is not None
    return is_ordered and candidate.kind is not Kind.OUTCOME


def ambiguous(name: Name, kinds: Sequence[Kind]) -> Fault:
    word = name.parts[-1]
    message = f"{show(name)} could be {listing(dict.fromkeys(kinds), 'or')} of that name"
    if Kind.OUTCOME in kinds:
        hint = f'write "{word}" for the outcome, or `{word}` for the other'
    elif {*kinds} - {Kind.CLASS} in ({Kind.ROLE, Kind.VARIABLE}, {Kind.HARM, Kind.VARIABLE}):
        hint = f"write `{word}` for the variable, or rename one of them"
    else:
        hint = "rename one of them"
    return Fault("ambiguous", message, name.span, hint)


def candidates(name: Name, scope: Scope) -> list[Candidate]:
    """List every meaning of a name in a scope, those that a distribution gives it first."""
    binder, rows, (first, *rest) = scope.binder, scope.rows, name.parts
    if rest and first in binder.distributions:
        is_here = rows is not None and rows.name == first
        if is_here and (found := candidates(replace(name, parts=tuple(rest)), scope.but(under=first))):
            return found
        return list(_metric(name, scope, needed=True)) or list(_statistic(name, scope, needed=True))
    found = list(_declared(name, scope))
    own = list(_of_rows(name, rows, scope)) if rows is not None else []
    if name.span.policy and _is_statistic(name):  # no variable of the including spec takes its place
        own = [each for each in own if each.kind is Kind.OUTCOME]
    found += _metric(name, scope, needed=not own)
    if own:
        if found and not name.backticked:
            # A declared name is never an outcome by accident, nor a column of a file that nobody has seen.
            own = [each._replace(fallback=each.fallback or each.kind is Kind.OUTCOME) for each in own]
        if any(each.kind is not Kind.OUTCOME and not each.variable.unread for each in own):
            return own + found
        found += own
    if not rest and not name.backticked:
        found += _statistic(name, scope, needed=not found, beside_value=bool(found))
    if rows is None and found and scope.may_be_event and binder.is_variable(first):
        raise ambiguous(name, [found[0].kind, Kind.VARIABLE])
    return found


def _is_statistic(name: Name) -> bool:
    statistic = STATISTICS.get(".".join(name.parts).casefold())
    return statistic is not None and statistic.is_word and not name.backticked


def _declared(name: Name, scope: Scope) -> Iterator[Candidate]:
    binder, first, dotted = scope.binder, name.parts[0], ".".join(name.parts)
    declared = binder.values.get(first) or binder.possibilities.get(first)
    if declared is None or declared.span.policy != name.span.policy:
        return
    if isinstance(value := binder.values.get(first), draft.ValueFile):
        yield Candidate(Kind.VALUE, binder.value_in_file(value, name))
    elif value is not None and dotted == first:
        yield Candidate(Kind.VALUE, binder.value(value))
    elif first in binder.possibilities:
        fields = binder.unknown(binder.possibilities[first])
        if dotted in fields:
            yield Candidate(Kind.UNKNOWN, fields[dotted])


def _metric(name: Name, scope: Scope, needed: bool) -> Iterator[Candidate]:
    """Read a name as a metric. Beside another meaning, it counts only if its formula can stand here."""
    if (declared := scope.binder.metrics.used_by(name)) is None:
        return
    if scope.rows is not None and scope.binder.metrics.is_circular(name, declared):
        return  # in `late: P(late)`, it is the variable
    try:
        yield Candidate(Kind.METRIC, scope.binder.metric(declared, name, scope))
    except Fault as fault:
        if needed:
            raise
        if fault.code in _ANSWERABLE and scope.binder.is_variable(name.parts[-1]):
            raise ambiguous(name, [Kind.VARIABLE, Kind.METRIC]) from None


def _of_rows(name: Name, rows: Namespace, scope: Scope) -> Iterator[Candidate]:
    """Yield what a name means in a distribution: a variable, a role, a harm or a bare outcome."""
    word = ".".join(name.parts)
    sees_harms = bool(scope.binder.harms) and rows.declared is not None and scope.section != "harms"
    shadowed = scope.section == "define" and rows.surely_has(word)
    if word in HARM_WORDS and sees_harms and not name.backticked and not shadowed:
        yield Candidate(Kind.HARM_VARIABLE, harms.HARM_VARIABLES[word](rows, name.span))
        return
    if (variable := rows.variable(word)) is not None and word not in ROLES:
        yield Candidate(Kind.VARIABLE, variable, fallback=variable.unread)
    elif word in ROLES:
        yield from _role(word, rows, scope, column_only=name.backticked and variable is not None)
    if word in scope.binder.harms and sees_harms and not (name.backticked and variable):
        yield Candidate(Kind.HARM, Variable.of_event(word, harms.named(word, rows, name.span).when))
    if not name.backticked and (event := _bare_outcome(word, rows)):
        yield Candidate(Kind.OUTCOME, event)


def _role(word: str, rows: Namespace, scope: Scope, column_only: bool) -> Iterator[Candidate]:
    column = rows.variable(word)
    if column is not None and (column_only or scope.role == word):
        yield Candidate(Kind.VARIABLE, column)
    elif scope.role != word and (played := rows.role(word)) is not None:
        classes = _classes(word, rows, scope)
        converted = played if classes is None else classes.converted()
        yield Candidate(Kind.ROLE, replace(converted, name=word))
        is_column = column is not None and column.term == played.term
        yield Candidate(Kind.VARIABLE if is_column else Kind.CLASS, replace(played, name=word), fallback=True)
        if column is not None and not is_column:
            yield Candidate(Kind.VARIABLE, column, fallback=column.unread)


def _bare_outcome(word: str, rows: Namespace) -> Variable | None:
    """Return the event that an outcome stands for, if exactly one variable has it."""
    if len(holders := rows.holders(word)) != 1:
        return None
    ((variable, code),) = holders
    return Variable.of_event(f"{show_name(variable.name)} = {show_outcome(word)}", among(variable, [code]))


def _statistic(name: Name, scope: Scope, needed: bool, beside_value: bool = False) -> Iterator[Candidate]:
    """Read a name as a statistic that is written without brackets, such as `accuracy`."""
    statistic = STATISTICS.get(name.parts[-1].casefold())
    if statistic is None or not statistic.is_word or len(name.parts) > 2:
        return
    if beside_value and name.parts[-1].casefold() not in RESERVED:
        return
    if beside_value and not any(each.columns_known for each in scope.binder.namespaces()):
        return
    call = Call(name.span, name, ())
    if needed:
        yield Candidate(Kind.STATISTIC, scope.bind(call))
        return
    # A distribution's own statistics never fit inside its definition.
    own = scope.under if scope.section == "define" else scope.binder.completing
    scopes = [scope]
    if own is not None and scope.under in (None, own):
        others = scope.binder.namespaces() if scope.under is None else ()
        scopes = [scope.but(under=each.name) for each in others if each.name != own and each.columns_known]
    for each in scopes:
        try:
            yield Candidate(Kind.STATISTIC, each.bind(call))
        except Fault as fault:
            if fault.code in _ANSWERABLE:
                raise ambiguous(name, [Kind.VALUE, Kind.STATISTIC]) from None


def unknown_name(name: Name | Quoted, scope: Scope) -> Exception:
    binder, rows = scope.binder, scope.rows
    parts = name.parts if isinstance(name, Name) else (name.text,)
    word = ".".join(parts)
    if rows is not None and len(holders := rows.holders(word)) > 1:
        owners = [variable.name for variable, _ in holders]
        hint = f"say whose, as in {show_name(owners[0])} = {show_outcome(word)}"
        return Fault("ambiguous", f'"{word}" is an outcome of {listing(owners)}', name.span, hint)
    if (
        parts[0] in binder.draft.broken
        or binder.draft.broken.get(parts[-1]) == "metrics"
        or (rows is None and binder.may_be_lost(parts[0]))
    ):
        return AlreadyReported()
    if len(parts) > 1 and parts[0] in binder.distributions and rows is not None and rows.name != parts[0]:
        message = f"{word} is in {parts[0]}, and this statistic is taken under {rows.name}"
        return NotInDistribution("unknown-name", message, name.span)
    if (hidden := binder.values.get(word) or binder.metrics.declared.get(word)) and (
        hidden.span.policy != name.span.policy
    ):
        hint = "a policy sees only a spec's distributions and harms, and takes numbers as parameters"
        return NotInDistribution(
            "unknown-name", f'"{word}" is private to {hidden.span.file}', name.span, hint
        )
    where = "" if rows is None or rows.declared is None else f" in {rows.name}"
    message = f'there is no "{word}"{where}'
    return NotInDistribution("unknown-name", message, name.span, lambda: hints.for_unknown_name(parts, scope))
