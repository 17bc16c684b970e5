"""Pair the old and new versions of specs, with their values files and networks, and compare them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from glob import has_magic
from pathlib import Path
from tempfile import TemporaryDirectory

from safetyspec.api.discovery import DEFAULT_PATHS, SUFFIXES, specs_among
from safetyspec.api.git import Commit
from safetyspec.api.preparing import bind_unopened, working
from safetyspec.core.changes import Change, Diff, Effect
from safetyspec.core.diagnostics import Diagnostic, Fault, Log, listing
from safetyspec.core.figures import counted
from safetyspec.core.files import real
from safetyspec.core.limits import SPEC_BYTES
from safetyspec.review.diff import Version, compare
from safetyspec.review.diff.samples import covers, sides_of
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.load import load, load_with, named_files
from safetyspec.spec.metrics import written_out
from safetyspec.spec.policies.standalone import completed
from safetyspec.spec.read.recognition import may_be_spec

_RENAME_SIMILARITY = 0.3  # the Jaccard index of names and claims from which a new file is a renamed spec
_Paths = dict[str, Path]  # where the file of each declaration is read


@dataclass
class _Side:
    """A spec in the working tree, or at a commit."""

    path: Path
    commit: Commit | None = None
    log: Log = field(default_factory=Log)

    def __post_init__(self) -> None:
        self.draft = draft.Draft(self.path)
        with working(self.log):
            if self.commit:
                self.draft = load_with(partial(self._read, self.commit), self.path, self.log)
            else:
                self.draft = load(self.path, self.log)
            self.draft = completed(self.draft)

    def _read(self, commit: Commit, path: Path) -> bytes:
        raw = commit.read(path)
        if raw is None and path != self.path:
            hint = "a policy is compared only if git tracks it, in this repository or a submodule"
            raise Fault("missing-file", f'there is no file "{path}" at {commit.name}', None, hint)
        return raw or b""

    @property
    def diagnostics(self) -> Iterator[Diagnostic]:
        """Yield what was logged, with a file at a commit named as git does: `main:spec.yaml`."""
        for found in self.log.diagnostics:
            if self.commit and found.span:
                found = replace(found, span=found.span._replace(file=f"{self.commit.name}:{found.span.file}"))
            yield found

    @property
    def named(self) -> dict[str, draft.File]:
        """Map the name of each declaration that reads a values file or a BIF file to that file."""
        parts = [(each.name, each) for each in self.draft.values]
        bodies = [(each.name, each.body) for each in self.draft.distributions]
        kinds = draft.ValueFile | draft.NetworkFile
        return {name: part.file for name, part in (*parts, *bodies) if isinstance(part, kinds)}

    def files(self, resources: ExitStack) -> _Paths:
        """Locate those of the named files that exist. Copy the ones at a commit to a temporary folder."""
        found = {name: file.path for name, file in self.named.items()}
        if self.commit is None or not found:
            return {name: path for name, path in found.items() if os.path.lexists(path)}
        scratch, copies = Path(resources.enter_context(TemporaryDirectory(prefix="safetyspec-"))), {}
        for number, (name, path) in enumerate(found.items()):
            if (raw := self.commit.read(path)) is not None:
                copies[name] = scratch / f"{number}-{path.name}"
                copies[name].write_bytes(raw)
        return copies

    def version(self, files: _Paths, resources: ExitStack) -> Version:
        """Bind the spec to these files. A missing one is no error, since a run may yet write it."""
        named, log = self.named, Log()
        there = {name: replace(named[name], text=str(path.absolute())) for name, path in files.items()}
        values = tuple(
            replace(each, file=there[each.name])
            if isinstance(each, draft.ValueFile) and each.name in there
            else each
            for each in self.draft.values
        )
        distributions = tuple(
            replace(each, body=draft.NetworkFile(there[each.name])) if each.name in there else each
            for each in self.draft.distributions
        )
        written = replace(self.draft, values=values, distributions=distributions)
        spec, binder = bind_unopened(written, Options(), log, resources)
        for found in log.diagnostics:
            if found.level == "error" and found.code != "missing-file":
                message = found.message
                for name in files:
                    message = message.replace(there[name].text, named[name].text)
                self.log.add(replace(found, message=message))
        expanded = self.draft
        if not self.log.failed:
            with self.log.attempt():
                expanded = written_out(self.draft)
        return Version(expanded, spec, binder, files)


def diff_files(old: Path, new: Path) -> Diff:
    """Compare two spec files on disk."""
    return _compared(_Side(old), _Side(new))


def diff_since(revision: str, named: Sequence[Path]) -> Diff:
    """Compare the specs under some paths, each of which must exist on one side, with their merge base."""
    paths, notes = named or DEFAULT_PATHS, Log()
    present = [path for path in named if os.path.lexists(path)]
    specs = specs_among(present, notes) if present or not named else []
    commit = Commit.merge_base(revision, named[0] if named else Path())
    for path in (*paths, *specs):
        if not commit.holds(path):
            hint = "compare the specs of each repository on their own"
            raise Fault("no-repository", f'"{path}" is not in the repository at "{commit.root}"', None, hint)
        if named and not os.path.lexists(path) and not any(commit.files(path)):
            raise Fault("missing-file", f'there is no "{path}", neither here nor at {revision}')
    old = {_place(side.path): side for side in _specs_at(commit, paths, named)}
    if not old and not specs:
        message = f"there is no spec to compare, neither here nor at {revision}"
        raise Fault("nothing-to-check", message, None, "name a spec or a folder of them")
    # Of several ways to one spec through linked folders, discovery keeps one. The others are not deleted.
    places, homes = set(map(_place, specs)), set(map(_home, specs))
    specs += [side.path for place, side in old.items() if place not in places and _home(side.path) in homes]
    pairs = [(old.pop(_place(path), None), _Side(path)) for path in specs]
    # A spec may also have come from outside the paths.
    gone, suffixes = dict(old), {*SUFFIXES, *(path.suffix.lower() for path in specs)}
    for path in () if all(before for before, _ in pairs) else commit.deleted():
        if path.suffix.lower() in suffixes and _place(path) not in gone:
            gone[_place(path)] = _Side(path, commit)
    if not commit.is_merge_base:
        message = f"this clone has no single merge base with {revision}, so that revision itself is compared"
        hint = "to leave out what has changed there since, fetch more history"
        notes.add(Diagnostic("note", "no-merge-base", message, None, hint))
    found = [Diff((), notes.diagnostics)]
    for before, after in pairs:
        if before is None and (place := _renamed_from(after, gone)):
            before = gone.pop(place)
            old.pop(place, None)
            after.log.add(Diagnostic("note", "renamed", f'"{after.path}" was "{before.path}"'))
        found.append(_compared(before, after))
    found += [_compared(before, None) for before in old.values()]
    return Diff(
        tuple(change for each in found for change in each.changes),
        tuple(diagnostic for each in found for diagnostic in each.diagnostics),
    )


def _place(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (two links to one spec are two specs)


def _home(path: Path) -> Path:
    """Follow the links among a path's folders, but not the file's own."""
    return real(path.parent) / path.name


def _specs_at(commit: Commit, paths: Sequence[Path], named: Sequence[Path]) -> list[_Side]:
    """Find the specs at a commit by the rules of `specs_among`. Only a spec's input may be unreadable."""
    sides, unreadable = [], {}
    for file in (file for path in paths for file in commit.files(path)):
        try:
            if file in named or may_be_spec((commit.read(file) or b"")[: SPEC_BYTES + 1]):
                sides.append(_Side(file, commit))
        except Fault as fault:
            unreadable[file] = fault

    def is_input(file: Path) -> bool:
        place = str(commit.follow(file))
        readers = (side for side in sides if side.path != file)
        inputs = (commit.follow(each) for side in readers for each in named_files(side.draft))
        return file not in named and any(covers(str(each), place) for each in inputs)

    for file, error in unreadable.items():
        if file.suffix.lower() != ".json" or not is_input(file):
            raise error
    return [side for side in sides if side.draft.requirements or not is_input(side.path)]


def _renamed_from(new: _Side, gone: Mapping[str, _Side]) -> str | None:
    """Find the deleted spec that is most similar to a new one, if any is similar enough."""

    def features(written: draft.Draft) -> set[str]:
        declared = (*written.requirements, *written.distributions, *written.harms)
        return {each.name for each in declared} | {each.text.text for each in written.requirements}

    own = features(new.draft)
    others = {place: features(side.draft) for place, side in gone.items() if side.draft.requirements}
    similarity = {place: len(own & other) / len(own | other) for place, other in others.items()}
    best = max(similarity, key=similarity.__getitem__, default=None)
    return best if best is not None and similarity[best] >= _RENAME_SIMILARITY else None


def _compared(old: _Side | None, new: _Side | None) -> Diff:
    sides, changes = [side for side in (old, new) if side], list[Change]()
    with working(sides[-1].log) as resources:
        files = [side.files(resources) for side in sides]
        if old and new:
            changes += _fill_absent(old, new, *files)
        paired = zip(sides, files, strict=True)
        versions = [side.version(own, resources) for side, own in paired if not side.log.failed]
        if any(side.log.failed for side in sides):
            changes = []
        elif old and new:
            changes += [*compare(*versions), *_changed_data(old, new)]
            path = new.path.as_posix()
            changes = [each if each.file == path else replace(each, spec=path) for each in changes]
        else:
            path, size = sides[0].path.as_posix(), counted(len(sides[0].draft.requirements), "requirement")
            message = f"spec {'added' if new else 'deleted'}, with {size}"
            changes.append(Change(path, "stronger" if new else "weaker", message, path))
    return Diff(tuple(changes), tuple(dict.fromkeys(each for side in sides for each in side.diagnostics)))


def _changed_data(old: _Side, new: _Side) -> Iterator[Change]:
    """Report the tracked data files that are not those at the commit."""
    if old.commit is None:
        return
    earlier = {each.name: _data_files(each) for each in old.draft.distributions}
    for declared in new.draft.distributions:
        for side, now in _data_files(declared).items():
            before = earlier.get(declared.name, {}).get(side, {})
            kept = [(before[text], path) for text, path in now.items() if text in before]
            for effect, message in _changed_files(kept, old.commit) if kept else ():
                yield Change(declared.name, effect, message, *declared.span[:2])


def _changed_files(kept: Sequence[tuple[Path, Path]], commit: Commit) -> Iterator[tuple[Effect, str]]:
    """Compare the files of one source, given the old and the new place of each path that is written alike."""
    places = {str(place) for _, path in kept for place in (real(path), _home(path))}
    changed = commit.changed()
    found = [path for path in changed if any(covers(place, str(path)) for place in places)]
    for is_deleted in (False, True):
        if names := [os.path.relpath(path) for path in found if changed[path] == is_deleted]:
            message = f"{'deleted' if is_deleted else 'changed'}: {listing(names, most=4)}"
            # Deleting some of the files, with none changed or added, only leaves out rows.
            is_cut = is_deleted and len(names) == len(found) and places.isdisjoint(map(str, found))
            yield "unclear" if is_cut else "evidence", message
    for before, after in () if found else kept:  # a spec or a policy has moved, or a link to a folder
        was, now = commit.follow(_before_pattern(before)), real(_before_pattern(after))
        if was != now and commit.has(was):
            yield "evidence", f"{os.path.relpath(was)} → {os.path.relpath(now)}"


def _before_pattern(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.lexists(each) or not has_magic(str(each)))


def _data_files(declared: draft.Distribution) -> dict[str, dict[str, Path]]:
    """Map the main source and each joined one to its files, by their paths as written."""
    found = sides_of(declared.body) if isinstance(declared.body, draft.Data) else {}
    return {side: {file.text: file.path for file in data.source.files} for side, data in found.items()}


def _fill_absent(old: _Side, new: _Side, before: _Paths, after: _Paths) -> Iterator[Change]:
    """Let both sides read a file that both name and only one has, and report that it came or went."""
    earlier = old.named
    for name, file in new.named.items():
        if name not in earlier or earlier[name].text != file.text or (name in before and name in after):
            continue
        if old.commit and (name in before or (name in after and not old.commit.ignores(after[name]))):
            message = f"{file.text} was {'deleted' if name in before else 'added'}"
            yield Change(name, "unclear", message, file.span.file, file.span.line)
        else:
            message = f"{file.text} is not there in both versions, so its numbers are not compared"
            new.log.add(Diagnostic("note", "not-compared", message, file.span))
        if path := before.get(name) or after.get(name):
            before[name] = after[name] = path
