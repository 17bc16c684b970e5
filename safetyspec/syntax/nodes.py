"""The nodes of a YAML document. Every scalar is text, and every node has a span."""

from dataclasses import field
from typing import NamedTuple

from safetyspec.core.diagnostics import Span
from safetyspec.core.records import record


class ScalarLayout(NamedTuple):
    """How a scalar was written, which tells where each of its characters is."""

    style: str = ""  # the quote or the block's sign; none for a plain scalar
    later_lines: tuple[str, ...] = ()


PLAIN = ScalarLayout()


@record
class Scalar:
    text: str
    span: Span  # where the text starts, which is after an opening quote or a block's header
    layout: ScalarLayout = field(default=PLAIN, compare=False, repr=False)


@record
class Items:
    items: tuple["Node", ...]
    span: Span


@record
class Entries:
    """A mapping with `<<` merged in. No key is repeated."""

    entries: tuple[tuple[Scalar, "Node"], ...]
    span: Span


Node = Scalar | Items | Entries


def argument(text: str, label: str) -> Scalar:
    """Wrap command-line text as a scalar, located on the only line of a file called `label`."""
    line = text.replace("\r", " ").replace("\n", " ")
    return Scalar(text, Span(label, 1, 1, max(len(text), 1), line))
