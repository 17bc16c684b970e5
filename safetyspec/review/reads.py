"""Find the declarations that a spec's requirements read, directly or through each other."""

from collections.abc import Container
from typing import NamedTuple

from safetyspec.review.mentions import closure, implied, words
from safetyspec.review.usage import Usage
from safetyspec.spec import draft
from safetyspec.spec.bound import Spec
from safetyspec.spec.draft import EVERY_HARM


class Reads(NamedTuple):
    """What may be read. Where that depends on a file that was not opened, it is an over-approximation."""

    names: set[str]  # a number in a values file has its dotted name
    distributions: set[str]


def reads(spec: Spec, replaced: Container[str]) -> Reads:
    """Follow names outward from the requirements. A value that is `replaced` reads nothing."""
    written, usage = spec.draft, Usage(spec)
    distributions = usage.read() if usage.is_complete else {each.name for each in written.distributions}
    declarations: dict[str, list[object]] = {}
    for value in written.values:
        declarations[value.name] = [] if value.name in replaced else [value]
    for each in (*written.possibilities, *written.metrics, *written.definitions):
        declarations.setdefault(each.name, []).append(each)
    for harm in written.harms:
        for word in (harm.name, *EVERY_HARM):
            declarations.setdefault(word, []).extend(
                (harm, None if harm.threshold else written.harm_threshold)
            )
    for other in written.distributions:
        declarations.setdefault(other.name, []).append(
            (other.body, other.variables, other.roles, other.confidence, other.do)
        )

    def behind(name: str) -> set[str]:
        parts = declarations.get(name, ())
        if any(isinstance(part, draft.Value) and usage.infers_source(part.expression) for part in parts):
            return words(*parts) | usage.unopened
        return words(*parts)

    start = words(written.requirements, written.constraints) | implied(spec, written.requirements)
    names = closure(start | distributions, behind)
    return Reads(names, distributions | (names & usage.unopened))
