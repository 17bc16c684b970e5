"""Read a section of named declarations, keeping the sound ones when others are faulty."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from safetyspec.core.diagnostics import Diagnostic, Fault
from safetyspec.spec.draft import Declared
from safetyspec.spec.read.faults import Faults
from safetyspec.spec.read.forms import Form
from safetyspec.spec.read.shapes import Entry, declared, entries
from safetyspec.syntax.nodes import Entries, Node, Scalar

Reader = Callable[[Scalar, Node], Declared]

# In `Draft.broken`, for declarations whose names could not be read.
ANY_NAME = "*"


class Section(NamedTuple):
    names: tuple[Scalar, ...] = ()  # of the faulty declarations too
    sound: tuple[Declared, ...] = ()
    faults: tuple[Diagnostic, ...] = ()


def mapped(node: Node, read: Reader, wanted: str) -> Section:
    return listed(entries(node, wanted), partial(declared, read))


def listed(written: Iterable[Entry], read: Reader) -> Section:
    faults = Faults()
    found = [(name, faults.attempt(read, name, node)) for name, node in written]
    names = tuple(name for name, _ in found)
    return Section(names, tuple(each for _, each in found if each), tuple(faults.found))


def check_named(node: Node, form: Form) -> None:
    """Refuse a section that is the keys of one declaration, with the level of its name left out."""
    if isinstance(node, Entries) and all(key.text in form.keys for key, _ in node.entries):
        for name in (*form.kinds, *form.required):
            if written_under(node, name):
                hint = f"put these keys under one: my_name: {{{form.show(name)}}}"
                raise Fault("missing-name", f"{form.noun} needs a name", node.span, hint)


def written_under(node: Node, key: str) -> Scalar | None:
    """Return the text under a key of a mapping, or None if there is none."""
    for name, value in node.entries if isinstance(node, Entries) else ():
        if name.text == key and isinstance(value, Scalar) and value.text.strip():
            return value
    return None
