"""Read the shapes that all sections are made of: text, expressions, lists and mappings."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault, listing, suggestion
from safetyspec.spec.draft import File, Value
from safetyspec.spec.read import commas
from safetyspec.spec.read.faults import Faults, each
from safetyspec.syntax.nodes import Entries, Items, Node, Scalar
from safetyspec.syntax.parser import parse
from safetyspec.syntax.tree import Expression

T = TypeVar("T")
Entry = tuple[Scalar, Node]

_NOUNS = {Scalar: "a single value", Items: "a list", Entries: "a mapping"}


def is_empty(node: Node) -> bool:
    if isinstance(node, Scalar):
        return not node.text.strip()
    return not (node.items if isinstance(node, Items) else node.entries)


def unexpected(node: Node, wanted: str, hint: str | None = None) -> Fault:
    if is_empty(node):
        return Fault("empty-value", f"expected {wanted}, but this is empty", node.span, hint)
    return Fault("wrong-shape", f"expected {wanted}, not {_NOUNS[type(node)]}", node.span, hint)


def scalar(node: Node, wanted: str = "a single value") -> Scalar:
    if not isinstance(node, Scalar) or not node.text.strip():
        raise unexpected(node, wanted)
    return node


def items(node: Node, wanted: str = "a list") -> tuple[Node, ...]:
    if not isinstance(node, Items) or not node.items:
        raise unexpected(node, wanted)
    commas.check_items(node.items)
    return node.items


def one_or_more(node: Node) -> tuple[Node, ...]:
    return items(node) if isinstance(node, Items) else (node,)


def entries(node: Node, wanted: str = "a mapping") -> tuple[Entry, ...]:
    if not isinstance(node, Entries) or not node.entries:
        raise unexpected(node, wanted)
    return node.entries


def value_of(key: Scalar, node: Node, read: Callable[[Node], T]) -> T:
    """Read the value of a key. An empty one has no text to point at, so its fault goes on the key."""
    scalar(key, "a name")
    try:
        return read(node)
    except Fault as fault:
        if is_empty(node):
            raise Fault("empty-value", f'"{key.text}" is empty', key.span, fault.diagnostic.hint) from None
        raise


def named(node: Node, read: Callable[[Scalar, Node], T], wanted: str) -> tuple[T, ...]:
    """Read a mapping whose keys are the user's own names."""
    return each(lambda entry: declared(read, *entry), entries(node, wanted))


def declared(read: Callable[[Scalar, Node], T], name: Scalar, node: Node) -> T:
    return value_of(name, node, lambda value: read(name, value))


def text(node: Node) -> str:
    return scalar(node, "text").text.strip()


def verbatim(node: Node) -> str:
    """Read text with its spaces. It may be empty."""
    if not isinstance(node, Scalar):
        raise unexpected(node, "text")
    return node.text


def file(node: Node) -> File:
    name = scalar(node)
    return File(name.text, name.span)


def expression(node: Node) -> Expression:
    return parse(scalar(node, "a number or an expression"))


def named_expressions(node: Node, wanted: str = "a mapping from names to expressions") -> tuple[Value, ...]:
    return named(node, lambda name, value: Value(name.text, name.span, expression(value)), wanted)


def flag(node: Node) -> bool:
    if (truth := outcomes.truth(word := scalar(node, "true or false").text)) is None:
        raise Fault("bad-value", f'expected true or false, not "{word}"', node.span)
    return truth


def interval(node: Node) -> tuple[Expression, Expression]:
    ends = items(node, "a list of two ends")
    if len(ends) != 2:
        hint = "write [low, high], with no comma inside a number"
        raise Fault("wrong-shape", f"an interval has two ends, not {len(ends)}", node.span, hint)
    low, high = each(expression, ends)
    return low, high


class OneOf:
    """Read one of a few fixed words."""

    def __init__(self, *words: str) -> None:
        self.words = words

    def __call__(self, node: Node) -> str:
        wanted = listing((f'"{word}"' for word in self.words), "or")
        if (word := scalar(node, wanted).text.strip()).casefold() not in self.words:
            hint = suggestion(word, self.words, "choices")
            raise Fault("bad-value", f'expected {wanted}, not "{word}"', node.span, hint)
        return word.casefold()


def distinct(
    nodes: Iterable[Node], noun: str, identity: Callable[[str], Hashable] = str.strip
) -> tuple[Scalar, ...]:
    """Read scalars, and refuse any that has the same `identity` as an earlier one."""
    faults = Faults()
    seen: dict[Hashable, Scalar] = {}
    for word in each(scalar, nodes):
        if (same := identity(word.text)) in seen:
            hint = f"it is first given on line {seen[same].span.line}"
            faults.add(f"repeated-{noun}", f'the {noun} "{word.text}" is given twice', word.span, hint)
        seen.setdefault(same, word)
    faults.raise_any()
    return tuple(seen.values())


def outcome_list(node: Node) -> tuple[Scalar, ...]:
    return distinct(items(node, "a list of outcomes"), "outcome", _outcome_identity)


def _outcome_identity(word: str) -> str:
    """Keep apart words that differ in case, and the codes `1.1` and `1.10`, but not `1` and `1.0`."""
    return word.strip() if outcomes.exact(word) is None else outcomes.keys([word], verbatim=True)[0]
