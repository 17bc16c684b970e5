"""Find the words by which the parts of a draft mention declarations, erring towards more."""

from collections.abc import Callable, Iterable, Iterator

from safetyspec.spec import draft
from safetyspec.spec.bind.functions import RESERVED_FUNCTIONS
from safetyspec.spec.bind.groups import OVER_GROUPS
from safetyspec.spec.bind.namespace import ROLES
from safetyspec.spec.bind.worlds import OVER_WORLDS
from safetyspec.spec.bound import Spec
from safetyspec.statistics.registry import RESERVED
from safetyspec.syntax.tree import Call, Expression, Name, Quoted, name_of, walk

_BUILT_IN = frozenset({*RESERVED, *RESERVED_FUNCTIONS, *OVER_GROUPS, *OVER_WORLDS, "whole"})


def words(*parts: object) -> set[str]:
    """Collect the names in some parts of a draft. A dotted name counts whole, and word by word."""
    found = {word for whole in draft.expressions(parts) for each in walk(whole) for word in _words(each)}
    return found.union(*map(draft.options_in, parts))


def implied(spec: Spec, requirements: Iterable[draft.Requirement]) -> set[str]:
    """Name the definitions that are read with no mention: as a role, as a graph's node or by a pattern."""
    graphs = (each.schema.graph for each in spec.sources.values())
    names = {*ROLES, *(node.casefold() for graph in graphs if graph for node in graph.order)}
    patterns = words(*(each.for_columns for each in requirements))
    return {
        each.name
        for each in spec.draft.definitions
        if each.name.casefold() in names or any(draft.matches(each.name, one) for one in patterns)
    }


def closure(start: Iterable[str], behind: Callable[[str], Iterable[str]]) -> set[str]:
    """Find all the words that some words lead to, by breadth-first search."""
    found, waiting = set[str](), set(start)
    while waiting := waiting - found:
        found |= waiting
        waiting = {word for each in waiting for word in behind(each)}
    return found


def _words(part: Expression) -> Iterator[str]:
    if isinstance(part, Quoted):  # which may name a harm
        yield part.text
    if (name := name_of(part)) is None:
        return
    *prefix, last = name.parts
    yield from prefix
    if last.casefold() in draft.EVERY_HARM:
        if not _reads_one_harm(part):
            yield from (last, last.casefold(), ".".join(name.parts))
    elif prefix:
        yield from (last, ".".join(name.parts), ".".join(name.parts[1:]))
    elif part is name or last.casefold() not in _BUILT_IN:
        yield last


def _reads_one_harm(part: Expression) -> bool:
    """Tell whether a word for all harms is narrowed to one, as in `risk(missed)`."""
    if not isinstance(part, Call) or part.name.parts[-1].casefold() == "cost":
        return False
    return any(isinstance(argument, Name | Quoted) for arguments in part.sets for argument in arguments)
