"""Compare the entries of `distributions`. Only an edit to a sample's confidence has a direction."""

import filecmp
import hashlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import pairwise
from pathlib import Path

from safetyspec.core.figures import assignments
from safetyspec.core.files import read_decompressed
from safetyspec.core.operators import DOWN, EITHER, UP
from safetyspec.models.network import formats
from safetyspec.review.diff.direction import (
    UNCHANGED,
    DirectionAnalysis,
    Edit,
    Moves,
    from_to,
    merged,
    unknown_direction,
)
from safetyspec.review.diff.normal import spelling
from safetyspec.spec import draft
from safetyspec.spec.bind.kinds.pmf import is_unknown
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.printer import show
from safetyspec.syntax.text import decode
from safetyspec.syntax.tree import Call, Expression, Numeral

# A declaration without its order: (key, part of that key) → an expression or a plain value.
Facts = dict[tuple[str, Hashable], object]
Cell = frozenset[tuple[str, str]]


def confidence(old: Expression | None, new: Expression | None, analysis: DirectionAnalysis) -> Moves:
    """Compare two confidence levels. Up is higher, and having none is the lowest."""
    if old is None or new is None:
        return UNCHANGED if old is new else {analysis.edit: UP if new else DOWN}
    return analysis.of_claims(old, new)


def counts(declared: draft.Distribution) -> Mapping[Cell, float]:
    """Return the counts that are written as numbers. Any other kind of distribution has none."""
    cells = _table(declared) if _kind(declared) == "counts" else ()
    return {cell: each.value for cell, each in cells if isinstance(each, Numeral)}


def moves(old: draft.Distribution, new: draft.Distribution, analysis: DirectionAnalysis) -> Moves:
    """Find the edits that change the distribution itself."""
    if _kind(old) != _kind(new):
        return {Edit(new.name, from_to(_kind(old), _kind(new)), new.span): EITHER}
    before, after = _facts(old), _facts(new)
    if counts(old) != counts(new):  # the same numbers may have changed roles
        before["variables", "in order"], after["variables", "in order"] = map(_axes, (old, new))
    files = [each.files[new.name] for each in (analysis.old, analysis.new) if new.name in each.files]
    if len(files) == 2 and not filecmp.cmp(files[0], files[1], shallow=False):
        before, after = before | _bif_facts(files[0]), after | _bif_facts(files[1])
    # One edit stands in for any difference, until it is known which parts differ.
    own = replace(analysis, edit=Edit(new.name, "", None), in_statistic=True)
    found, differing = [], dict[str, list[tuple[str, Hashable]]]()
    for key in {**after, **before}:
        a, b = before.get(key), after.get(key)
        if isinstance(a, Expression) and isinstance(b, Expression):
            part = own.of_rows(a, b, numeric=isinstance(key[1], frozenset) or key[0] == "variables")
        else:
            part = UNCHANGED if a == b else {own.edit: EITHER}
        if own.edit in part:
            differing.setdefault(key[0], []).append(key)
        found.append({edit: EITHER for edit in part if edit != own.edit})
    for aspect, (key, *others) in differing.items():
        shown = (_shown(facts.get(key)) for facts in (before, after))
        more = f", and {len(others):,} more" if others else ""
        message = f"{' '.join(filter(None, (aspect, _shown(key[1]))))}: {from_to(*shown)}{more}"
        found.append({Edit(new.name, message, new.span): EITHER})
    return unknown_direction(merged(found))


def _shown(fact: object) -> str:
    match fact:
        case Expression():
            return show(fact)
        case frozenset() if all(isinstance(each, tuple) for each in fact):
            return assignments(dict(sorted(fact)))
        case frozenset() | tuple():
            return "[" + ", ".join(sorted(fact) if isinstance(fact, frozenset) else fact) + "]"
    return "" if fact is None else str(fact)


def _kind(declared: draft.Distribution) -> str:
    body = declared.body
    return (
        body.kind if isinstance(body, draft.Table) else type(body).__name__.lower().replace("file", " file")
    )


def _listed(outcomes: Sequence[Scalar] | None) -> frozenset[str] | None:
    return None if outcomes is None else frozenset(each.text.strip() for each in outcomes)


def _cells(cells: Sequence[draft.Cell], axes: Sequence[str]) -> Iterator[tuple[Cell, Expression]]:
    for cell in cells:
        value = cell.value
        if isinstance(value, Call) and _is_law(value):
            value = replace(value, sets=(tuple(sorted(value.sets[0], key=show)),))
        yield frozenset(zip(axes, (key.text.strip() for key in cell.keys), strict=False)), value


def _is_law(call: Call) -> bool:
    """Tell whether a call is a law, which alone has only named arguments."""
    return len(call.sets) == 1 and all(getattr(each, "relations", ()) == ("=",) for each in call.sets[0])


def _table(declared: draft.Distribution) -> Iterator[tuple[Cell, Expression]]:
    assert isinstance(declared.body, draft.Table | draft.Law)
    return _cells(declared.body.cells or (), _axes(declared))


def _axes(declared: draft.Distribution) -> tuple[str, ...]:
    return tuple(each.name for each in declared.variables or (declared,))


def _facts(declared: draft.Distribution) -> Facts:
    """Flatten a declaration into facts that can be compared one by one."""
    facts: Facts = {(role, None): expression for role, expression in declared.roles.items()}
    facts |= {("define", each.name): each.expression for each in declared.define}
    facts["positive", None] = declared.positive and spelling(declared.positive.text)
    for domain in declared.variables or ():
        facts["variables", domain.name] = _listed(domain.outcomes) or "declared"
        if domain.ordered:
            facts["order of", domain.name] = tuple(each.text.strip() for each in domain.outcomes or ())
        for end, expression in zip(("from", "to"), domain.between or (), strict=False):
            facts["variables", f"{domain.name} {end}"] = expression
    facts["draws", None], facts["seed", None] = declared.draws, declared.seed
    if any(map(is_unknown, draft.expressions((declared.body, declared.do)))):
        facts["unknown pmf shared with", None] = declared.ancestors or None
    for each in declared.do:
        if isinstance(each, draft.Setting):
            facts["do", each.name] = each.number or each.outcome.text
        else:
            facts |= {(f"do {aspect}", part): fact for (aspect, part), fact in _node(each).items()}
    match body := declared.body:
        case draft.Table() | draft.Law():
            kind = _kind(declared)
            facts["normalize", None] = getattr(body, "normalize", False)
            facts |= {
                (kind, cell): each
                for cell, each in _table(declared)
                if kind != "counts" or not isinstance(each, Numeral)
            }
        case draft.Network(nodes):
            for node in nodes:
                facts |= _node(node)
        case draft.NetworkFile(file):
            facts["network", None] = file.text
        case draft.Graph(chains):
            facts |= {("node", node): "present" for node in body.nodes}
            facts |= {("edge", f"{a} -> {b}"): "present" for each in chains for a, b in pairwise(each)}
        case draft.Data():
            if isinstance(body, draft.Units):
                facts["from", None] = body.source.names[0].text
                facts["per", None] = frozenset(each.parts[0] for each in body.per)
                facts |= {("summarize", each.name): each.expression for each in body.summarize}
            for entry in body.join:
                facts |= _join(entry)
            for key in (
                each.name
                for each in fields(body)
                if each.name not in ("source", "per", "summarize", "join", "cluster")
            ):
                value = getattr(body, key)
                facts[key, None] = value.text if isinstance(value, Scalar) else value
            facts["na_values", None] = None if body.na_values is None else frozenset(body.na_values)
    return facts


def _join(entry: draft.Join) -> Facts:
    """Flatten an entry of `join`, but for its files, which are evidence as the main ones are."""
    aspect = f"join {entry.name}"
    facts: Facts = {(aspect, "on"): frozenset((own.text, other.text) for own, other in entry.on)}
    facts[aspect, "unmatched"] = entry.unmatched
    return facts | {(aspect, key): getattr(entry.data, key) for key in entry.data.source.keys}


def _node(node: draft.NetworkNode) -> Facts:
    aspect, body = f"node {node.name}", node.body
    facts: Facts = {(aspect, "parents"): _listed(node.parents), (aspect, "outcomes"): _listed(node.outcomes)}
    if node.ordered:
        facts[aspect, "order"] = tuple(each.text.strip() for each in node.outcomes or ())
    if isinstance(body, Expression):
        return facts | {(aspect, "equals"): body}
    # A continuous parent adds no level, so where there is one the keys are known only by their position.
    axes = [*(parent.text for parent in node.parents), *[node.name] * isinstance(body, draft.Table)]
    if any(len(cell.keys) != len(axes) for cell in body.cells or ()):
        facts[aspect, "parents"] = tuple(axes[: len(node.parents)])
        axes = [f"level {number}" for number, _ in enumerate(axes, 1)]
    facts[aspect, "kind"] = type(body).__name__.lower()
    facts[aspect, "normalize"] = getattr(body, "normalize", False)
    return facts | {(aspect, cell): each for cell, each in _cells(body.cells or (), axes)}


def _bif_facts(file: Path) -> Facts:
    """Read the facts of a BIF file that is known to be valid."""
    graph, nodes, _ = formats.parse(decode(read_decompressed(file)), file.name)
    facts: Facts = {}
    for name, node in nodes.items():
        facts[f"node {name}", "parents"] = tuple(graph.parents[name])
        facts[f"node {name}", "outcomes"] = tuple(node.states)
        digest = hashlib.sha256(node.table().value.tobytes()).hexdigest()
        facts[f"node {name}", "numbers, by hash"] = digest[:16]
    return facts
