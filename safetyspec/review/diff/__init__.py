"""Compare two versions of a spec by meaning. An edit has a direction only where all its readers agree."""

import filecmp
from collections.abc import Iterator, Mapping
from dataclasses import replace

from safetyspec.core.changes import Change, Effect
from safetyspec.core.diagnostics import listing
from safetyspec.core.operators import DOWN, EITHER, UP
from safetyspec.review.diff import (
    definitions,
    distributions,
    harms,
    policies,
    requirements,
    samples,
    sampling,
    worlds,
)
from safetyspec.review.diff.constraints import with_constraints
from safetyspec.review.diff.direction import (
    DirectionAnalysis,
    Edit,
    Moves,
    from_to,
    merged,
    scaled,
    unknown_direction,
)
from safetyspec.review.diff.version import Version
from safetyspec.review.mentions import words
from safetyspec.spec import draft

__all__ = ["Version", "compare"]

_EFFECTS: Mapping[int, Effect] = {UP: "weaker", EITHER: "unclear", DOWN: "stronger"}
_VERBS = {UP: "loosens", DOWN: "tightens", EITHER: "may loosen"}


def compare(old: Version, new: Version) -> list[Change]:
    """List the edits from `old` to `new`, each with its effect on how hard the spec is to pass."""
    declared = frozenset(name for each in (old, new) for name in (*each.values, *each.possibilities))
    analysis = DirectionAnalysis(old, new, declared, Edit("", "", None))
    analysis = replace(analysis, worlds=with_constraints(dict(worlds.compare(analysis)), analysis), values={})
    harmed = harms.compare(analysis)
    analysis = replace(analysis, harms=harmed.moves, values={})

    # For each edit, how each requirement or distribution that reads it moves. Up is easier to pass.
    readers: dict[Edit, dict[str, int]] = {}
    # What an edit counts as if nothing reads it.
    unread = [scaled(harmed.edits, DOWN), *(scaled(moves, DOWN) for moves in analysis.worlds.values())]

    def enter(reader: str, moves: Moves) -> None:
        for edit, direction in moves.items():
            found = readers.setdefault(edit, {})
            found[reader] = direction if found.get(reader, direction) == direction else EITHER

    pairs = requirements.pairs(analysis)
    for before, after in pairs:
        if before and after:
            pair = requirements.Pair(before, after, analysis)
            enter(pair.new.name, pair.moves())
            unread.append(unknown_direction(pair.skipping))
        elif after:
            added = after.declared
            enter(added.name, {Edit(added.name, f"requirement added: {added.text.text}", added.span): DOWN})
        elif before:
            gone = before.declared
            enter(gone.name, {Edit(gone.name, f"requirement removed: {gone.text.text}", None): UP})

    found: list[tuple[Edit, Effect]] = [(edit, "unclear") for edit in _reinterpretations(old, new)]
    new_ids = {after.declared.name for before, after in pairs if after and not before}
    harmless = definitions.only_for(new_ids, old.spec, new.spec) if new_ids else set()
    for name, now in new.distributions.items():
        if was := old.distributions.get(name):
            edit = Edit(name, f"confidence: {from_to(was.confidence, now.confidence)}", now.span)
            surer = distributions.confidence(was.confidence, now.confidence, replace(analysis, edit=edit))
            was, now = definitions.without(harmless, was), definitions.without(harmless, now)
            enter(name, merged([distributions.moves(was, now, analysis), scaled(surer, DOWN)]))
            enter(name, sampling.moves(was, now))
    found += [*samples.compare(old, new), *_value_files(old, new)]
    found += [(edit, _EFFECTS[way]) for edit, way in merged(policies.moves(analysis)).items()]

    found += [(edit, _EFFECTS[way]) for edit, way in merged(unread).items() if edit not in readers]
    found += [_judged(edit, ways) for edit, ways in readers.items()]
    file = new.draft.path.as_posix()
    changes = (
        Change(edit.subject, effect, edit.message, *(edit.span[:2] if edit.span else (file, None)))
        for edit, effect in found
    )
    return sorted(changes, key=lambda c: (c.file != file, c.file, c.line or 0, c.subject, c.message))


def _judged(edit: Edit, readers: Mapping[str, int]) -> tuple[Edit, Effect]:
    """Give an edit its effect, and name the requirements that it loosens or tightens."""
    ways = set(readers.values())
    if list(readers) != [edit.subject]:
        moved = (
            f"{verb} {listing((name for name, each in readers.items() if each == way), most=4)}"
            for way, verb in _VERBS.items()
            if way in ways
        )
        edit = replace(edit, message=f"{edit.message}, which {' but '.join(moved)}")
    return edit, _EFFECTS[ways.pop() if len(ways) == 1 else EITHER]


def _reinterpretations(old: Version, new: Version) -> Iterator[Edit]:
    """Yield the edits that may change what an unchanged expression means."""
    before, after = ({name: kind for name, (kind, _) in each.declared.items()} for each in (old, new))
    if changed := {name for name, _ in before.items() ^ after.items()}:
        for name in changed & words(old.draft) & words(new.draft):
            kinds = (f"the {each[name]}" if name in each else "not declared" for each in (before, after))
            message = f"{from_to(*kinds)}, which may change what the word means where it is used"
            yield Edit(name, message, new.declared[name][1].span if name in after else None)
    if old.usage.default != new.usage.default and len({*old.distributions, *new.distributions}) > 1:
        yield Edit(
            "under",
            from_to(old.usage.default, new.usage.default),
            new.draft.under.span if new.draft.under else None,
        )


def _value_files(old: Version, new: Version) -> Iterator[tuple[Edit, Effect]]:
    """Yield the edits to entries of `values` that name a file. A change in a measured one is evidence."""
    for name, now in new.values.items():
        was = old.values.get(name)
        if not (isinstance(was, draft.ValueFile) and isinstance(now, draft.ValueFile)):
            continue
        is_measured = was.measured and now.measured
        files = [each.files[name] for each in (old, new) if name in each.files]
        if was.measured != now.measured:
            message = f"{now.file.text} is taken to hold {'results' if now.measured else 'limits'}"
            yield Edit(name, message, now.span), "unclear" if now.measured else "stronger"
        if was.file.text != now.file.text:
            edit = Edit(name, f"file: {from_to(was.file.text, now.file.text)}", now.span)
            yield edit, "evidence" if is_measured else "unclear"
        elif is_measured and len(files) == 2 and not filecmp.cmp(files[0], files[1], shallow=False):
            yield Edit(name, f"{now.file.text} changed", now.span), "evidence"
