"""Find where a spec names the columns of each data distribution, from its text and before binding."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from safetyspec.spec import draft
from safetyspec.syntax.tree import Call, Expression, Name, children, name_of, walk


class Mention(NamedTuple):
    name: Name  # without the prefix of a distribution
    call: Call | None  # the innermost one around it
    is_own: bool  # whether it stands in the distribution's own entry
    is_placeholder: bool = False  # whether it is a name of `for_columns`, or a metric's parameter


def mentions(written: draft.Draft, asked: Sequence[Expression]) -> dict[str, list[Mention]]:
    """List for each data distribution the names that no prefix and no `under` gives to another."""
    known = {each.name for each in written.distributions}
    samples = {each.name for each in written.distributions if isinstance(each.body, draft.Data)}
    found: dict[str, list[Mention]] = {name: [] for name in samples}
    placeholders = {each.name for requirement in written.requirements for each in requirement.for_columns}
    placeholders |= {name for metric in written.metrics for name in metric.parameters}
    for whole, owners, entry in _expressions(written, asked, known, samples):
        stack: list[tuple[Expression, Call | None, set[str]]] = [(whole, None, owners)]
        while stack:
            part, call, owners = stack.pop()
            if prefix := _prefix(part, known):
                owners = {prefix}
            if isinstance(part, Name):
                name = replace(part, parts=part.parts[1:]) if prefix else part
                is_placeholder = entry is None and not name.backticked and name.parts[-1] in placeholders
                for owner in owners & samples:
                    found[owner].append(Mention(name, call, owner == entry, is_placeholder))
            inner = part if isinstance(part, Call) else call
            stack += [(child, inner, owners) for child in children(part)]
    return found


def _expressions(
    written: draft.Draft, asked: Sequence[Expression], known: set[str], samples: set[str]
) -> Iterator[tuple[Expression, set[str], str | None]]:
    """Yield each expression, the distributions it may be about, and the one in whose entry it stands."""
    default = {written.under.text} & samples if written.under else set()
    for declared in written.distributions:
        for whole in draft.expressions(declared):
            yield whole, {declared.name}, declared.name
        if isinstance(units := declared.body, draft.Units):
            for whole in draft.expressions((units.per, units.summarize)):
                yield whole, {units.source.names[0].text}, None
    for requirement in written.requirements:
        under = {each.text for each in requirement.under} or samples & {
            written.default(requirement.span.policy)
        }
        yield requirement.claim, under or known, None
        for whole in draft.expressions(requirement.waivers):
            yield whole, under or known, None
        prefixes = {_prefix(part, known) for part in walk(requirement.claim)}
        for whole in draft.expressions((requirement.given, requirement.for_each, requirement.for_columns)):
            yield whole, (under | (known & prefixes)) or known, None
    for whole in asked:
        yield whole, default or known, None
    for whole in draft.expressions(replace(written, distributions=(), requirements=())):
        yield whole, known, None


def _prefix(part: Expression, distributions: Collection[str]) -> str | None:
    if (name := name_of(part)) and len(name.parts) > 1 and name.parts[0] in distributions:
        return name.parts[0]
    return None
