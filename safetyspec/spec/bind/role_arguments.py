"""Bind the arguments that a statistic takes from the roles: label, prediction, score and their classes."""

from collections.abc import Mapping
from typing import Any

from safetyspec.core.diagnostics import Fault, Span, listing, located, suggestion
from safetyspec.core.outcomes import key, truth
from safetyspec.core.records import record
from safetyspec.core.terms import Term, Variable, apply
from safetyspec.spec.bind.matching import is_outcome, no_outcome, refuse_twins
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.roles import Classes
from safetyspec.spec.bind.scope import NotInDistribution, Scope
from safetyspec.statistics.registry import Parameter, Role, Statistic, Takes
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.printer import show, show_outcome
from safetyspec.syntax.tree import Call, Expression, Name, Quoted


@record
class RoleArguments:
    """The roles of one distribution, as the keyword arguments of one call leave them."""

    statistic: Statistic
    call: Call
    named: Mapping[str, Expression]
    scope: Scope
    rows: Namespace

    def variant(self) -> Statistic:
        """Choose the variant for several classes if the roles call for it, or else keep the statistic."""
        variants = self.statistic.variants
        if "class" in self.named:
            return self.statistic
        if Takes.CLASS_SCORES in variants and self.rows.class_scores and "score" not in self.named:
            return variants[Takes.CLASS_SCORES]
        if self.rows.class_scores and {"score", "class"} <= set(self.statistic.own_keywords):
            self._played("score")  # whose fault says more than that of a label with no positive class
        if Takes.CLASSES in variants and self.rows.positive is None:
            classes = self._both_sides()
            if not (classes.is_yes_no() and classes.mirrored.is_yes_no()):
                return variants[Takes.CLASSES]
        return self.statistic

    def value(self, kind: Parameter) -> Any:
        """Bind one parameter of the statistic."""
        match kind:
            case Role(name, ranked=True):
                return self.scope.as_ranks(self._role(name), self.named.get(name, self.call)).term
            case Role(name):
                return self.scope.as_number(self._role(name), self.named.get(name, self.call))
            case Takes.RANKING:
                return self.scope.as_ranks(self._role("score"), self.named.get("score", self.call))
            case Takes.AGREEMENT:
                return self._both_sides().agreement()
            case Takes.LABEL:
                return self._is_positive("label", "prediction")
            case Takes.PREDICTION:
                return self._is_positive("prediction", "label")
            case Takes.CLASSES if "class" in self.named:
                sides = ("label", "prediction"), ("prediction", "label")
                return tuple(Variable.of_event(side[0], self._is_positive(*side)) for side in sides)
            case Takes.CLASSES:
                classes = self._both_sides()
                classes.agreement()  # which refuses sides that share no class
                return classes.converted(), classes.mirrored.converted()
            case Takes.CLASS_SCORES:
                return self._class_scores()
        raise AssertionError(f"{kind} is bound elsewhere")

    def positive_among_several(self) -> str | None:
        """Name the distribution's positive class, if the statistic sets it against two or more others."""
        positive, takes = self.rows.positive, self.statistic.takes
        if positive is None or "class" in self.named or {Takes.LABEL, Takes.PREDICTION}.isdisjoint(takes):
            return None
        side = self._role("label" if Takes.LABEL in takes else "prediction")
        return positive.text if side.outcomes and len(side.outcomes) > 2 else None

    def _played(self, role: str) -> Variable | None:
        if role in self.named:
            return self.scope.bind(self.named[role])
        if role == "score" and self.rows.class_scores:
            return self._score_of_one_class()
        return self.rows.role(role)

    def _role(self, role: str) -> Variable:
        if (variable := self._played(role)) is None:
            example = "a number that is higher for positives" if role == "score" else "a variable or an event"
            raise self._lacking(f"a {role}", f"give the distribution a {role}: {example}")
        if role == "score" and "class" in self.named and not (role in self.named or self.rows.class_scores):
            message = f"{self.rows.name} has one score, which may not be that of this class"
            hint = "pass the class's own with score = …, or give the distribution a score for each class"
            raise Fault("bad-arguments", message, self.named["class"].span, hint)
        return variable

    def _lacking(self, what: str, hint: str) -> Fault:
        message = f"{self.statistic.name} needs {what}, and {self.rows.name} has none"
        return NotInDistribution("no-role", message, self.call.span, hint)

    def _class_role(self, role: str) -> Variable:
        variable = self._role(role)
        self.scope.check_type(variable, "class", self.call.span)
        return variable

    def _both_sides(self) -> Classes:
        return self._paired(self._class_role("label"), self._class_role("prediction"))

    def _paired(self, own: Variable, other: Variable | None) -> Classes:
        positive = self.rows.positive
        replaced = self.named.keys() & {"label", "prediction"}
        is_yes_no = all(side.event is not None for side in (own, other) if side is not None)
        if positive and replaced and is_yes_no and truth(positive.text) is None:
            positive = None  # it names a class of a role that the call has replaced
        return Classes(own, other, positive)

    def _is_positive(self, role: str, other: str) -> Term:
        own, chosen = self._class_role(role), self._chosen_class()
        if chosen is None:
            return self._paired(own, self._played(other) if self.rows.positive else None).is_positive()
        classes = Classes(own, self._played(other), chosen, keyword="class")
        if classes.flags_a_class() and role not in self.named:
            self._demand_positive_class(role, chosen)
        if role == "label" and not own.unread:
            classes.demand_positive()
        return classes.is_class()

    def _demand_positive_class(self, role: str, chosen: Scalar) -> None:
        """Refuse another class than the one that a yes/no role of the distribution stands for."""
        positive = self.rows.positive
        if positive is not None and key(positive.text) != key(chosen.text):
            message = f"the {role} says only whether the class is {show_outcome(positive.text)}"
            hint = f"pass the event that it is {show_outcome(chosen.text)} with {role} = …"
            raise Fault("ambiguous", message, chosen.span, hint)

    def _chosen_class(self) -> Scalar | None:
        match self.named.get("class"):
            case None:
                return None
            case Quoted(span, text) | Name(span, (text,)):
                return Scalar(text, span)
            case written:
                return Scalar(show(written), written.span)

    def _score_of_one_class(self) -> Variable | None:
        scored, wanted = self.rows.class_scores, self._chosen_class() or self.rows.positive
        if wanted is None:
            ways = [f"class = {show_outcome(next(iter(scored)))}"]
            ways += ["average = macro"] if "average" in self.statistic.variants else []
            message = f"{self.rows.name} has a score for each class, and {self.statistic.name} needs one"
            raise Fault("no-positive", message, self.call.span, f"pass {listing(ways, 'or')}")
        names = [name for name in scored if name == wanted.text]
        names = names or [name for name in scored if key(name) == key(wanted.text)]
        if len(names) != 1:
            hint = suggestion(wanted.text, list(scored), "classes")
            raise Fault("unknown-outcome", f'there is no score for "{wanted.text}"', wanted.span, hint)
        return self.rows.role(scored[names[0]])

    def _class_scores(self) -> tuple[tuple[Variable, Term], ...]:
        if not self.rows.class_scores:
            hint = "give the distribution one, as in score: {cat: p_cat, dog: p_dog, fox: p_fox}"
            raise self._lacking("a score for each class", hint)
        label = self._class_role("label")
        found: dict[Term, tuple[Variable, Term]] = {}
        for index, (name, role) in enumerate(self.rows.class_scores.items()):
            written, score = self.rows.roles[role], self.rows.role(role)
            assert score is not None
            event = _is_scored_class(label, name, written.span) or apply("<", label.term, -index)
            if event in found:
                message = f'"{name}" and "{found[event][0].name}" are one class, which has two scores'
                raise Fault("repeated-key", message, written.span)
            found[event] = Variable.of_event(name, event), self.scope.as_number(score, written)
        return tuple(found.values())


def _is_scored_class(label: Variable, name: str, span: Span) -> Term | None:
    """Build the event that the label is a class. Return None for a class that a file merely lacks."""
    with located(span):
        refuse_twins(label, name)
        event = is_outcome(label, name)
        if event is None and (label.declared or label.outcomes is None):
            raise no_outcome(label, name)
    return event
