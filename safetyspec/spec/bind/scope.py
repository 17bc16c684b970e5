"""The scope in which an expression is bound, with the checks of its type."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault, Span, listing, located
from safetyspec.core.records import record
from safetyspec.core.terms import Column, Constant, Term, Variable, all_of, leaves
from safetyspec.spec.bind.interface import Use
from safetyspec.spec.bind.matching import as_instants
from safetyspec.spec.claims import Awaited
from safetyspec.syntax.printer import show, show_name, show_outcome
from safetyspec.syntax.tree import Expression

if TYPE_CHECKING:
    from safetyspec.spec.bind.binder import Binder
    from safetyspec.spec.bind.namespace import Namespace

Want = Literal["event", "number", "order", "any"]


class NotInDistribution(Fault):
    """A distribution does not have what an expression needs, though another one might.

    Any other fault means that the right distribution was found and the expression is wrong.
    """

    span: Span


def most_telling(faults: Iterable[NotInDistribution]) -> NotInDistribution:
    """Pick the fault of the distribution that came closest: it has all the names, or else the most."""
    return max(faults, key=lambda fault: (fault.code != "unknown-name", fault.span.line, fault.span.column))


@record
class Scope:
    binder: "Binder"
    rows: "Namespace | None" = None  # whose variables are visible; None outside a statistic
    under: str | None = None  # the distribution that statistics must be taken under
    section: Literal["harms", "define"] | None = None
    role: str | None = None  # the role being bound, inside which its name means the variable
    polarity: int = 0  # 1 where a claim is asserted, -1 where it is denied, 0 where it is used as a number
    grouped_by: tuple[Expression, ...] = ()  # what a statistic's distribution should also have
    may_be_event: bool = False  # in `possible`, where a variable would fit too
    policy: str = ""  # as `Span.policy`, of the expression at hand

    def but(self, **changes: Any) -> "Scope":
        return replace(self, **changes)

    def inside(self, rows: "Namespace") -> "Scope":
        """Return the scope of a statistic's arguments, in which a distribution's variables are visible."""
        return Scope(self.binder, rows, self.under, policy=self.policy)

    def outside(self) -> "Scope":
        """Return the scope of an argument that is itself a statistic, in which no variable is visible."""
        return Scope(self.binder, under=self.under, grouped_by=self.grouped_by, policy=self.policy)

    def bind(self, expression: Expression, want: Want = "any") -> Variable:
        policy = expression.span.policy
        with located(expression.span):
            return self.binder.bind(
                expression, self if policy == self.policy else self.but(policy=policy), want
            )

    def event(self, expression: Expression) -> Term:
        return self.as_event(self.bind(expression, "event"), expression)

    def events(self, expressions: Iterable[Expression]) -> Term:
        return all_of(map(self.event, expressions))

    def number(self, expression: Expression) -> Term:
        return self.as_number(self.bind(expression, "number"), expression)

    def constant(self, expression: Expression) -> float:
        term = self.number(expression)
        if not isinstance(term, Constant) or term.value != term.value:
            if {type(leaf) for leaf in leaves(term)} - {Constant} == {Awaited}:
                message = f"{show(expression)} waits for a values file, so what needs it is not examined"
                raise Fault("awaited-number", message, expression.span)
            message = f"{show(expression)} must be a fixed number here, with no unknown or statistic in it"
            raise Fault("not-constant", message, expression.span)
        return term.value

    def discrete(self, expression: Expression) -> Variable:
        variable = self.bind(expression)
        self.check_type(variable, "outcomes", expression.span)
        if variable.continuous:
            hint = f"cut it into pieces, as in bins({variable.name}, 10, 20)"
            message = f"{variable.name} is continuous, so it has no outcomes"
            raise Fault("continuous", message, expression.span, hint)
        return variable

    def check_type(self, variable: Variable, use: Use, span: Span) -> None:
        if self.rows is not None and isinstance(variable.term, Column):
            with located(span):
                self.rows.schema.check_type(variable.term.name, use)

    def as_event(self, variable: Variable, expression: Expression) -> Term:
        self.check_type(variable, "event", expression.span)
        if (event := variable.event) is not None:
            return event
        example = f"= {show_outcome(variable.shown[0])}" if variable.shown else "= …"
        if variable.outcomes is None:
            example = ">= …"
        noun = "a claim" if self.rows is None else "an event"
        hint = f"compare it, as in {show(expression)} {example}"
        message = f"{variable.name} is not {noun}, which is true or false"
        raise Fault("not-an-event", message, expression.span, hint)

    def as_number(self, variable: Variable, expression: Expression) -> Term:
        if variable.ordered:
            hint = "it compares with its outcomes by <, and ranks as a score or in spearman"
            raise Fault(
                "not-a-number", f"{variable.name} is ordered, but is no number", expression.span, hint
            )
        self.check_type(variable, "number", expression.span)
        if (number := variable.number) is not None:
            return number
        if variable.outcomes is None:
            message = f"{variable.name} is a date, which compares only with dates"
            raise Fault("not-a-number", message, expression.span)
        words = [show_outcome(name) for name in variable.shown if outcomes.number(name) is None]
        message = f"{variable.name} is not a number: it can be {listing(words, 'or', 4) or 'text'}"
        example = f"{show_name(variable.name)} = {words[0] if words else '…'}"
        hint = f"categories are never numbered, but an event such as {example} is 1 or 0"
        raise Fault("not-a-number", message, expression.span, hint)

    def as_ranks(self, variable: Variable, expression: Expression) -> Variable:
        """Return the variable with a term that rises with it, for a statistic that reads only its order."""
        if variable.ordered:
            self.check_type(variable, "class", expression.span)  # a missing cell that is kept has no rank
            return variable
        return Variable(variable.name, self.as_number(variable, expression), continuous=variable.continuous)

    def as_date(self, variable: Variable, expression: Expression) -> Term:
        self.check_type(variable, "date", expression.span)
        if (date := variable.date) is None:
            message = f"{variable.name} is not a date, and a date compares only with dates"
            raise Fault("not-a-date", message, expression.span, "write dates as 2026-11-01")
        return date

    def ordered(self, expressions: Iterable[Expression]) -> tuple[list[Term], bool]:
        """Bind expressions that are to be ordered. Return their terms, and whether those are dates."""
        pairs = [(self.bind(expression, "order"), expression) for expression in expressions]
        dates = any(variable.dates or (variable.outcomes and variable.date) for variable, _ in pairs)
        terms = [(self.as_date if dates else self.as_number)(*pair) for pair in pairs]
        if len(pairs) == 2:
            with located(pairs[0][1].span):
                terms = list(as_instants(pairs[0][0], pairs[1][0]) or terms)
        return terms, dates
