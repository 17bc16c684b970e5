"""A YAML document as the spec sees it: every scalar is text, and every node knows its place."""

from dataclasses import dataclass

from safetyspec.core.diagnostics import Span


@dataclass(frozen=True, slots=True)
class Scalar:
    text: str
    span: Span  # where the text starts, which is after an opening quote or a block's header


@dataclass(frozen=True, slots=True)
class Items:
    items: tuple["Node", ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Entries:
    """A mapping with `<<` merged in. No key is repeated."""

    entries: tuple[tuple[Scalar, "Node"], ...]
    span: Span


Node = Scalar | Items | Entries
