"""Bind the roles that a distribution gives a statistic which replaces none of them."""

from contextlib import suppress
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import Term, Variable
from safetyspec.spec.bind.namespace import ROLES, Namespace
from safetyspec.spec.bind.roles import Classes
from safetyspec.syntax.printer import show


class DefaultRoles(NamedTuple):
    """Each is None if the distribution lacks what it takes."""

    score: Variable | None = None
    sides: tuple[Variable, Variable] | None = None  # the label and the prediction
    agreement: Term | None = None
    positive: Term | None = None  # the event that the label is positive
    flagged: Term | None = None  # the event that the prediction is positive
    rule: str = ""  # the prediction as written


def default_roles(rows: Namespace) -> DefaultRoles:
    found = DefaultRoles()
    with suppress(Fault):
        label, prediction, score = map(rows.role, ROLES)
        if label is None or prediction is None:
            return found
        classes = Classes(label, prediction, rows.positive)
        sides = classes.converted(), classes.mirrored.converted()
        rule = show(rows.roles["prediction"]) if "prediction" in rows.roles else "prediction"
        found = DefaultRoles(score, sides, classes.agreement(), rule=rule)
        found = found._replace(positive=classes.is_positive(), flagged=classes.mirrored.is_positive())
    return found
