"""Decide when the label and the prediction agree, and which of their outcomes is positive."""

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault, closest, listing
from safetyspec.core.outcomes import NO_YES
from safetyspec.core.records import record
from safetyspec.core.terms import Term, Variable, apply
from safetyspec.spec.bind.matching import is_outcome, refuse_twins, same_outcome
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.printer import show_name, show_outcome


@record
class Classes:
    """One side, seen beside the other (which may be absent) and the distribution's `positive`."""

    own: Variable
    other: Variable | None
    positive: Scalar | None
    keyword: str = "positive"  # by which the spec names that class

    @property
    def mirrored(self) -> "Classes":
        assert self.other is not None
        return Classes(self.other, self.own, self.positive, self.keyword)

    def is_yes_no(self) -> bool:
        """Tell whether the side is yes/no, and not just the classes 0 and 1 of the other's 0, 1 and 2."""
        mine, theirs = self.own.outcomes, self.other and self.other.outcomes
        if self.own.event is None or mine is None or mine is NO_YES or not theirs or theirs.yes_no:
            return self.own.event is not None
        shared = [theirs.find(name) is not None for name in mine.names]
        if all(shared[: mine.written]) and not all(shared) and self.positive is not None:
            only = mine.names[0]
            message = f"{self.own.name} is always {only}, which could be a yes/no answer or the class {only}"
            raise Fault("ambiguous", message, self.positive.span, "list its outcomes under variables")
        return not all(shared)

    def converted(self) -> Variable:
        """Return the side as a variable: yes/no, if `positive` is given and the other side is yes/no."""
        if self.positive is None or self.other is None or self.is_yes_no() or not self.mirrored.is_yes_no():
            return self.own
        return Variable.of_event(self.own.name, self.is_positive())

    def agreement(self) -> Term:
        first, second = self.converted(), self.mirrored.converted()
        for side in (first, second):
            if side.continuous:
                raise _continuous(side)
        if self.positive is not None and first.event and second.event:
            return apply("=", self.is_positive(), self.mirrored.is_positive())
        return same_outcome(first, second, hint="say which outcome is positive, or make each side an event")

    def is_positive(self) -> Term:
        own, positive = self.own, self.positive
        if own.continuous:
            raise _continuous(own)
        if own.event is not None and self.is_yes_no():
            return own.event if self._positive_is_yes() else self._flipped(own.event)
        if positive is None:
            choices = listing((f"positive: {show_outcome(each)}" for each in own.shown), "or", most=5)
            message = f"{own.name} is not yes/no, so its positive outcome must be given"
            raise Fault("no-positive", message, hint=f"add to the distribution {choices or 'positive: …'}")
        if (event := is_outcome(own, positive.text)) is not None:
            return event
        refuse_twins(own, positive.text)
        if self.other is not None and not own.declared and is_outcome(self.other, positive.text) is not None:
            same_outcome(own, self.other)  # they must share classes, though this one never occurs here
            return apply("<", own.term, 0)
        raise self._not_an_outcome()

    def flags_a_class(self) -> bool:
        """Tell whether the side is yes/no beside one that is not, and so stands for one class."""
        return (
            not self.own.unread
            and self.is_yes_no()
            and self.other is not None
            and not self.mirrored.is_yes_no()
        )

    def is_class(self) -> Term:
        """Build the event that the side is the named class. Unlike `positive`, it may be an event's no."""
        assert self.positive is not None
        own, truth = self.own, outcomes.truth(self.positive.text)
        if own.unread:
            return is_outcome(own, self.positive.text) or own.term
        if own.event is None or truth is None or not self.is_yes_no() or self.flags_a_class():
            return self.is_positive()
        return own.event if truth else apply("not", own.event)

    def demand_positive(self) -> None:
        """Refuse a `positive` that only the other side has, as the two may spell that class differently."""
        assert self.positive is not None
        if not self.is_yes_no() and is_outcome(self.own, self.positive.text) is None:
            raise self._not_an_outcome()

    def _positive_is_yes(self) -> bool:
        """Tell whether `positive` leaves a yes/no side as it is, and does not flip it."""
        if self.positive is None or (self.other is not None and not self.mirrored.is_yes_no()):
            return True
        if (truth := outcomes.truth(self.positive.text)) is not None:
            return truth
        if self.own.unread or (self.other is not None and self.other.unread):
            return True
        raise self._not_an_outcome()

    def _flipped(self, event: Term) -> Term:
        assert self.positive is not None
        if any(side is not None and side.outcomes is NO_YES for side in (self.own, self.other)):
            message = f"with positive: {self.positive.text}, an event could mean either class"
            hint = "leave positive out, and write each side as the event that it is positive"
            raise Fault("ambiguous", message, self.positive.span, hint)
        return apply("not", event)

    def _not_an_outcome(self) -> Fault:
        assert self.positive is not None
        names = self.own.shown
        message = f'{self.keyword} is "{self.positive.text}", which is no outcome of {self.own.name}'
        hint = f"its outcomes are {listing(map(show_outcome, names), most=20)}" if names else None
        if match := closest(self.positive.text, names):
            hint = f'did you mean "{match}"? {hint}'
        if hint and not self.own.declared:
            hint += "; if it just has no row, list the outcomes under variables"
        return Fault("unknown-outcome", message, self.positive.span, hint)


def _continuous(side: Variable) -> Fault:
    hint = f"make it an event, as in {show_name(side.name)} >= 0.5"
    return Fault("continuous", f"{side.name} is continuous, so it is not a class", hint=hint)
