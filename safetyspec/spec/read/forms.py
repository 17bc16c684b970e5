"""Mappings with fixed keys. A `Form` declares them once, for the reader, its hints and the JSON Schema."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from safetyspec.core.diagnostics import closest, listing
from safetyspec.spec.read.faults import Faults
from safetyspec.spec.read.shapes import entries, text, unexpected, value_of
from safetyspec.syntax.mistakes import character
from safetyspec.syntax.nodes import Entries, Node, Scalar

_STRAY = "[\\xa0\\xad\\u2000-\\u200f\\u2060\\u3000“”‘’]"  # pasted from a document, and easy to miss


class Key(NamedTuple):
    read: Callable[[Node], object]
    description: str
    example: str  # of its value, in YAML
    synonyms: str = ""  # words that people try in its place, for hints
    required: bool = False
    kinds: tuple[str, ...] = ()  # the keys of its form of which it needs one; empty for none


class Form(NamedTuple):
    noun: str
    keys: Mapping[str, Key]
    kinds: tuple[str, ...] = ()  # keys of which there must be exactly one
    advice: Mapping[str, str] = {}  # word → hint, where showing a key is not enough
    alike: Mapping[str, str] = {}  # kind → another kind, whose keys it takes too

    @property
    def required(self) -> list[str]:
        return [name for name, key in self.keys.items() if key.required]

    def show(self, name: str) -> str:
        return f"{name}: {self.keys[name].example}"


DESCRIPTION = Key(text, "A note for the reader.", "why this matters", "desc doc note notes comment rationale")


class Fields:
    """One mapping read by its form. Add the faults that span several keys, then call `finish`."""

    def __init__(self, form: Form, node: Node) -> None:
        self.form = form
        self.faults = Faults()
        self.keys: dict[str, Scalar] = {}
        self.found: dict[str, Any] = {}  # each key's sound value, of the type that its reader returns
        self.meant: set[str] = set()  # keys that an unknown one seems to stand for
        if not isinstance(node, Entries) or not node.entries:
            needed = [*form.kinds[:1], *form.required]
            hint = f"for example, {{{', '.join(map(form.show, needed))}}}" if needed else None
            raise unexpected(node, f"the keys of {form.noun}", hint)
        for key, value in entries(node):
            if key.text in form.keys:
                self._read(key, value)
            else:
                self._unknown(key)
        for name in form.required:
            self._need((name,), node)
        self.kind = self._kind(node) if form.kinds else None

    def refuse(self, name: str, message: str, hint: str | None = None) -> None:
        """Add a fault if this key is present."""
        if name in self.keys:
            self.faults.add("misplaced-key", message, self.keys[name].span, hint)

    def finish(self) -> dict[str, Any]:
        self.faults.raise_any()
        return self.found

    def _read(self, key: Scalar, value: Node) -> None:
        self.keys[key.text] = key
        faults = Faults()
        found = faults.attempt(value_of, key, value, self.form.keys[key.text].read)
        if not faults.found:
            self.found[key.text] = found
        for fault in faults.found:
            if fault.hint is None and fault.code in ("wrong-shape", "empty-value"):
                fault = replace(fault, hint=f"for example, {self.form.show(key.text)}")
            self.faults.found.append(fault)

    def _unknown(self, key: Scalar) -> None:
        """Add the fault for an unknown key, with a hint from its synonyms or the closest spelling."""
        form = self.form
        synonyms = {word: name for name, known in form.keys.items() for word in known.synonyms.split()}
        synonyms |= {name: name for name in form.keys}
        word = re.sub(r"[\s-]+", "_", key.text.strip().casefold())
        if word not in synonyms and word not in form.advice:
            word = closest(word, form.keys) or closest(word, [*synonyms, *form.advice]) or word
        hint = f"the keys are {listing(form.keys, most=len(form.keys))}"
        if meant := synonyms.get(word):
            self.meant.add(meant)
            hint = f'did you mean "{meant}"? for example, {form.show(meant)}'
        message = f'{form.noun} has no key "{key.text}"'
        if stray := re.search(_STRAY, key.text):
            message += f", which holds {character(stray[0])}"
        self.faults.add("unknown-key", message, key.span, form.advice.get(word, hint))

    def _need(self, names: tuple[str, ...], node: Node) -> None:
        if not any(name in self.keys or name in self.meant for name in names):
            message = f"{self.form.noun} needs {quoted(names, 'or')}"
            self.faults.add("missing-key", message, node.span, f"for example, {self.form.show(names[0])}")

    def _kind(self, node: Node) -> str | None:
        form = self.form
        self._need(form.kinds, node)
        kinds = [name for name in self.keys if name in form.kinds]
        for extra in kinds[1:]:
            hint = f"{form.noun} has exactly one of {quoted(form.kinds, 'and')}"
            self.refuse(extra, f'"{extra}" cannot go with "{kinds[0]}"', hint)
        if len(kinds) != 1:
            return None
        for name in self.keys:
            if (fitting := form.keys[name].kinds) and not {*self.keys, form.alike.get(kinds[0])} & {*fitting}:
                hint = f"it is for {quoted(fitting, 'and')}"
                self.refuse(name, f'"{name}" cannot go with "{kinds[0]}"', hint)
        return kinds[0]


def quoted(names: Iterable[str], conjunction: str) -> str:
    return listing((f'"{name}"' for name in names), conjunction)
