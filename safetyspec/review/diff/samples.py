"""Compare the rows of samples. New rows are evidence, unless they are chosen from rows that were there."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import combinations, product
from pathlib import PurePath

from safetyspec.core.changes import Effect
from safetyspec.core.diagnostics import listing
from safetyspec.review.diff.direction import Edit, from_to
from safetyspec.review.diff.distributions import counts
from safetyspec.review.diff.version import Version
from safetyspec.spec import draft


def compare(old: Version, new: Version) -> Iterator[tuple[Edit, Effect]]:
    """Yield the edits to the files and counts of the samples that both versions have."""
    kept = [name for name in new.distributions if name in old.distributions]
    for name in kept:
        yield from _rows(old.distributions[name], new.distributions[name])
    for first, second in combinations(kept, 2):
        if _shared(first, second, new) - _shared(first, second, old):
            message = f"comes to read the same rows as {first}"
            yield Edit(second, message, new.distributions[second].span), "unclear"


def _rows(old: draft.Distribution, new: draft.Distribution) -> Iterator[tuple[Edit, Effect]]:
    if not (isinstance(old.body, draft.Data) and isinstance(new.body, draft.Data)):
        if counts(old) and counts(new) and counts(old) != counts(new):
            yield Edit(new.name, "counts changed", new.span), "evidence"
        return
    yield from _source("data", old.body.source, new.body.source, new)
    joined = {each.name: each.data.source for each in old.body.join}
    for each in new.body.join:
        if each.name in joined:
            yield from _source(f"join {each.name}", joined[each.name], each.data.source, new)
    for first, second in sorted(_shared_in_join(new.body) - _shared_in_join(old.body)):
        yield Edit(new.name, f"{second} comes to read the same rows as {first}", new.span), "unclear"


def sides_of(data: draft.Data) -> dict[str, draft.Data]:
    return {"data": data} | {f"join {each.name}": each.data for each in data.join}


def _shared_in_join(data: draft.Data) -> set[tuple[str, str]]:
    """Find the sides of a join that are one file, as when a model is compared with itself."""
    sides = sides_of(data)
    return {pair for pair in combinations(sorted(sides), 2) if _share_files(*map(sides.__getitem__, pair))}


def _source(
    key: str, was: draft.Source, now: draft.Source, new: draft.Distribution
) -> Iterator[tuple[Edit, Effect]]:
    before, after = _written(was), _written(now)
    if before == after and type(was) is type(now):
        return
    message = f"{key}: {from_to(listing(before), listing(after))}"
    if _loses_files(before, after):
        yield Edit(new.name, f"{message}, which leaves out rows", new.span), "unclear"
    else:
        yield Edit(new.name, message, new.span), "evidence"


def _written(source: draft.Source) -> list[str]:
    if not source.files:
        return [" of ".join(each.text for each in source.names)]
    return sorted({each.text for each in source.names})


def _loses_files(before: Sequence[str], after: Sequence[str]) -> bool:
    """Tell whether some file is gone, other than by replacing all of them with at least as many."""
    lost = any(not any(covers(now, was) for now in after) for was in before)
    kept = any(_overlap(was, now) for was, now in product(before, after))
    return lost and (kept or len(after) < len(before))


def covers(pattern: str, path: str) -> bool:
    """Tell whether a file, folder or pattern takes in all that another names."""
    outer, inner = (PurePath(os.path.normpath(each)) for each in (pattern, path))
    if inner.is_relative_to(outer):
        return True
    if "**" in outer.parts:
        return fnmatchcase(inner.as_posix(), outer.as_posix().replace("**/", "*"))
    return len(outer.parts) <= len(inner.parts) and all(map(fnmatchcase, inner.parts, outer.parts))


def _overlap(a: str, b: str) -> bool:
    return covers(a, b) or covers(b, a)


def _shared(first: str, second: str, version: Version) -> set[tuple[str, str]]:
    """Pair the parts of two samples that are the same rows: their counts, their files or joined files."""
    a, b = version.distributions[first], version.distributions[second]
    if not (isinstance(a.body, draft.Data) and isinstance(b.body, draft.Data)):
        return {("counts", "counts")} if counts(a) and counts(a) == counts(b) else set()
    ours, theirs = sides_of(a.body), sides_of(b.body)
    return {(one, other) for one, other in product(ours, theirs) if _share_files(ours[one], theirs[other])}


def _share_files(a: draft.Data, b: draft.Data) -> bool:
    one, other = a.source, b.source
    if not (one.files or other.files):
        return one.names[0].text.casefold() == other.names[0].text.casefold()
    if a.sheet and b.sheet and a.sheet != b.sheet:
        return False
    return any(_overlap(*pair) for pair in product(_places(one), _places(other)))


def _places(source: draft.Source) -> list[str]:
    return [os.path.realpath(file.path) for file in source.files if "\0" not in file.text]
