"""Read `from`: a distribution that takes the keys of another, unless it gives its own."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault, suggestion
from safetyspec.core.limits import NESTING
from safetyspec.spec.draft import Data, Distribution
from safetyspec.spec.read.faults import Faults
from safetyspec.spec.read.sections import written_under
from safetyspec.spec.read.shapes import entries
from safetyspec.syntax.nodes import Entries, Node, Scalar
from safetyspec.syntax.tree import Chain, Expression, Name, walk

MERGED_BY_NAME = ("define", "do", "variables")  # keys whose entries add to the parent's


class Expanded(NamedTuple):
    node: Node  # with the inherited keys in place of `from`
    distribution: Distribution


class Inheritance:
    """Read the entries of `distributions`, each as if it spelt out the keys that it inherits."""

    def __init__(
        self, section: Node, read: Callable[[Scalar, Node], Distribution], kinds: tuple[str, ...]
    ) -> None:
        """Take `read` for an entry that inherits nothing. No entry may give one of `kinds` beside `from`."""
        written = section.entries if isinstance(section, Entries) else ()
        self._written = {name.text: (name, node) for name, node in written}
        self._read, self._kinds = read, kinds
        self._done: dict[str, Expanded] = {}

    def distribution(self, name: Scalar, node: Node) -> Distribution:
        parent = None
        for each in reversed(self._lineage(name.text)):
            if each not in self._done:
                self._done[each] = self._expand(*self._written[each], parent)
            parent = self._done[each]
        return self._done[name.text].distribution

    def _lineage(self, name: str) -> list[str]:
        """List a distribution and those that it is derived from, nearest first."""
        names = [name]
        while parent := written_under(self._written[names[-1]][1], "from"):
            if parent.text not in self._written:
                others = [each for each in self._written if each != names[-1]]
                hint = suggestion(parent.text, others, "distributions")
                if "." in parent.text:
                    hint = f'a file goes under "data", as in data: {parent.text}'
                message = f'there is no distribution "{parent.text}" in this file, which "from" needs'
                raise Fault("unknown-distribution", message, parent.span, hint)
            if parent.text in names:
                circle = " → ".join([*names[names.index(parent.text) :], parent.text])
                raise Fault("circular", f"{parent.text} is derived from itself: {circle}", parent.span)
            if len(names) > NESTING:
                message = f'"from" is followed past the limit of {NESTING} deep'
                raise Fault("too-deep", message, parent.span)
            names.append(parent.text)
        return names

    def _expand(self, name: Scalar, node: Node, parent: Expanded | None) -> Expanded:
        if parent is None:
            return Expanded(node, self._read(name, node))
        own = {key.text: (key, value) for key, value in entries(node)}
        ancestors = (parent.distribution.name, *parent.distribution.ancestors)
        for kind in (own.keys() & self._kinds) - {"from"}:
            hint = f'a distribution with "from" takes that from {ancestors[0]}'
            raise Fault("misplaced-key", f'"{kind}" cannot go with "from"', own[kind][0].span, hint)
        if "per" in own:  # its rows are new, but they grow with the parent's, so it inherits only `looks`
            if not isinstance(parent.distribution.body, Data):
                message = f'"per" needs rows of data, and {ancestors[0]} has none'
                raise Fault("misplaced-key", message, own["per"][0].span)
            if "looks" not in own:
                looks = tuple(entry for entry in entries(parent.node) if entry[0].text == "looks")
                node = Entries((*own.values(), *looks), node.span)
            return Expanded(node, replace(self._read(name, node), ancestors=ancestors))
        if "summarize" in own:
            hint = "name the column that identifies a unit, as in per: prompt_id"
            raise Fault("missing-key", '"summarize" needs "per"', own["summarize"][0].span, hint)
        del own["from"]
        node = _merged(parent.node, own, node)
        child = replace(self._read(name, node), ancestors=ancestors)
        return Expanded(node, _narrowed(child, parent.distribution, own))


def _merged(parent: Node, own: Mapping[str, tuple[Scalar, Node]], child: Node) -> Entries:
    found = {key.text: (key, value) for key, value in entries(parent) if key.text != "description"}
    for name, (key, value) in own.items():
        inherited = found[name][1] if name in found else None
        if name in MERGED_BY_NAME and isinstance(inherited, Entries) and isinstance(value, Entries):
            both = {entry[0].text: entry for entry in (*inherited.entries, *value.entries)}
            value = Entries(tuple(both.values()), value.span)
        found[name] = key, value
    return Entries(tuple(found.values()), child.span)


def _narrowed(child: Distribution, parent: Distribution, own: Mapping[str, object]) -> Distribution:
    """Keep the parent's `where` in force beside the child's own."""
    if not (isinstance(child.body, Data) and isinstance(parent.body, Data) and parent.body.where):
        return child
    _check_meanings(child, parent, parent.body.where)
    where = parent.body.where
    if "where" in own and child.body.where:
        where = Chain(child.body.where.span, (where, child.body.where), ("and",))
    return replace(child, body=replace(child.body, where=where))


def _check_meanings(child: Distribution, parent: Distribution, where: Expression) -> None:
    """Refuse a new meaning for a name that the inherited `where` reads, as that would choose other rows."""
    before, after = _meanings(parent), _meanings(child)
    faults, waiting, seen = Faults(), [where], set[str]()
    while waiting:
        names = {part.parts[-1] for part in walk(waiting.pop()) if isinstance(part, Name)}
        for name in sorted(names & before.keys() - seen):
            seen.add(name)
            waiting.append(before[name])
            if after[name] != before[name]:
                message = f'{child.name} cannot redefine {name}, which the "where" of {parent.name} reads'
                faults.add("repeated-name", message, after[name].span, "give it another name")
    faults.raise_any()


def _meanings(declared: Distribution) -> dict[str, Expression]:
    return {**declared.roles, **{each.name: each.expression for each in declared.define}}
