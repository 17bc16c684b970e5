"""Read the files of a repository as they were at one commit, with no checkout and no fetch."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from safetyspec.api.discovery import SUFFIXES, repository_of
from safetyspec.core.diagnostics import Fault
from safetyspec.core.files import real

_FOLDER, _LINK, _SUBMODULE = "040000", "120000", "160000"
_MOST_LINKS = 40  # as in Linux; more is a loop
# An empty list of protocols also stops a git that is too old for GIT_NO_LAZY_FETCH.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_LFS_SKIP_SMUDGE": "1"}
# A hook sets these for its own repository, and they would mislead git in a submodule.
_LOCATORS = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"})
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\s+oid sha256:([0-9a-f]{64})\s+size \d+\s*")


class _Repository(NamedTuple):
    root: Path
    store: Path | None = None  # the git folder of a submodule that is not checked out

    def run(self, *words: str, hint: str | None = None, may_deny: bool = False) -> bytes:
        """Run git and return its output. With `may_deny`, a silent failure is the answer "no"."""
        place = [f"--git-dir={self.store}", "--work-tree=."] if self.store else []
        command = ["git", "--literal-pathspecs", "-C", str(self.root), *place, *words]
        environment = {name: value for name, value in os.environ.items() if name not in _LOCATORS} | _OFFLINE
        try:
            done = subprocess.run(command, input=b"", capture_output=True, check=False, env=environment)
        except FileNotFoundError:
            raise Fault("no-git", "--base needs git, which is not installed") from None
        if done.returncode and (done.stderr or not may_deny):
            lines = os.fsdecode(done.stderr).strip().splitlines()
            said = next((line for line in lines if not line.startswith("warning:")), None)
            message = f"git says: {said}" if said else f"git ended with code {done.returncode}"
            raise Fault("git-failed", message, None, hint)
        return done.stdout

    def commit(self, revision: str) -> str | None:
        words = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        found = self.run(*words, may_deny=True).strip()
        return found.decode() if found.isalnum() else None  # git answers ^main with a ^ of its own

    def storage(self, name: str) -> Path:
        """Locate a part of the git folder that all worktrees share."""
        return self.root / os.fsdecode(self.run("rev-parse", "--git-common-dir").rstrip(b"\n")) / name

    def staged(self, path: Path) -> tuple[str, ...]:
        """Return the mode and the id that the index has for a path, or nothing."""
        first = self.run("ls-files", "--stage", "-z", "--", str(path)).partition(b"\0")[0]
        facts, _, name = os.fsdecode(first).partition("\t")
        return tuple(facts.split()[:2]) if self.root / name == path else ()

    def holds(self, path: Path) -> bool:
        """Tell whether a real path lies in this repository or in one of its submodules."""
        inner = repository_of(path)
        while inner is not None and inner != self.root and inner.is_relative_to(self.root):
            outer = repository_of(inner.parent)
            if outer is None or _SUBMODULE not in _Repository(outer).staged(inner):
                return False
            inner = outer
        return inner == self.root


class _Entry(NamedTuple):
    """A file, folder, link or submodule in a commit."""

    mode: str
    id: str
    repository: _Repository
    commit: str
    inside: Path  # from the root of that repository


@dataclass
class Commit:
    root: Path
    name: str  # for messages
    id: str
    is_merge_base: bool
    _folders: dict[Path, Mapping[str, _Entry]] = field(default_factory=dict)
    _changed: dict[Path, bool] | None = None

    @staticmethod
    def merge_base(revision: str, near: Path) -> "Commit":
        """Find where the working tree left a revision. With no single such commit, take the revision."""
        here, root = repository_of(real(Path())), repository_of(real(near))
        if here is not None and _Repository(here).holds(real(near)):
            root = here  # a revision means the user's own, also for a path in a submodule
        if root is None:
            hint = "without git, compare two files: safetyspec diff OLD NEW"
            raise Fault("no-repository", f'"{near}" is not in a git repository', None, hint)
        repository = _Repository(root)
        if (tip := repository.commit(revision)) is None:
            hint = "in CI, a shallow clone may have to fetch it first"
            raise Fault("unknown-revision", f'git has no revision "{revision}"', None, hint)
        heads = list(filter(None, map(repository.commit, ("HEAD", "MERGE_HEAD"))))
        bases = repository.run("merge-base", "--all", tip, *heads, may_deny=True).split() if heads else []
        if len(bases) != 1:
            return Commit(root, revision, tip, is_merge_base=False)
        base = bases[0].decode()
        return Commit(root, revision if base == tip else base[:12], base, is_merge_base=True)

    @staticmethod
    def head(root: Path) -> "Commit | None":
        """Find the commit that a repository has checked out, unless it has none yet."""
        found = _Repository(root).commit("HEAD")
        return None if found is None else Commit(root, "HEAD", found, is_merge_base=False)

    def has(self, place: Path) -> bool:
        """Tell whether it holds a file or a folder at a real path."""
        return self._entry(place) is not None

    def has_unchanged(self, path: Path) -> bool:
        """Tell whether it holds a file of the working tree with the same content."""
        return self.has(real(path)) and real(path) not in self.changed()

    def holds(self, path: Path) -> bool:
        """Tell whether a path of the working tree lies in this repository or in one of its submodules."""
        return _Repository(self.root).holds(real(path))

    def ignores(self, path: Path) -> bool:
        """Tell whether a file of the working tree is untracked, and so presumably the output of a run."""
        owner = repository_of(real(path))
        return owner is None or not self.holds(path) or not _Repository(owner).staged(real(path))

    def deleted(self) -> list[Path]:
        """List the files that it had and the working tree has not, from the working folder."""
        words = ("diff-index", "--name-only", "--ignore-submodules", "--diff-filter=D", "-z", self.id, "--")
        names = _Repository(self.root).run(*words).split(b"\0")[:-1]
        return [Path(os.path.relpath(self.root / os.fsdecode(name))) for name in names]

    def changed(self) -> dict[Path, bool]:
        """Map each tracked file whose bytes differ in the working tree to whether it was deleted."""
        if self._changed is None:
            self._changed = dict(self._differences(_Repository(self.root), self.id))
        return self._changed

    def _differences(self, repository: _Repository, commit: str) -> Iterator[tuple[Path, bool]]:
        words = ("diff", "--name-status", "--no-renames", "--ignore-submodules=none", "-z", commit, "--")
        listed = os.fsdecode(repository.run(*words)).split("\0")[:-1]
        for status, name in zip(listed[::2], listed[1::2], strict=True):
            place = repository.root / name
            yield place, status == "D"
            link = self._entry(place) if os.path.lexists(place / ".git") else None
            if link is not None and link.mode == _SUBMODULE and _Repository(place).commit(link.id):
                yield from self._differences(_Repository(place), link.id)

    def read(self, path: Path) -> bytes | None:
        """Read a file as a checkout would write it. Return None only if it was not there."""
        entry = self._entry(self._resolved(path))
        if entry is None or entry.mode in (_FOLDER, _SUBMODULE):
            return None
        words = ("cat-file", "--filters", f"--path={entry.inside.as_posix()}", entry.id)
        raw = entry.repository.run(*words, hint=self._advice(path))
        if (pointer := _LFS_POINTER.fullmatch(raw)) is None:
            return raw
        digest = pointer[1].decode()
        try:
            return entry.repository.storage(f"lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}").read_bytes()
        except OSError:
            message = f'at {self.name}, "{path}" is in Git LFS, and has not been downloaded'
            raise Fault("git-failed", message, None, f"run git lfs fetch origin {entry.commit}") from None

    def files(self, path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
        """Yield the path itself if it was a file, and else the files under it that may be specs."""
        place = self._resolved(path)
        if place in above or (entry := self._entry(place)) is None:  # `above` stops a loop of links
            return
        if entry.mode not in (_FOLDER, _SUBMODULE):
            if not above or path.name.lower().endswith(SUFFIXES):
                yield path
            return
        for name, child in self._children(place).items():
            is_folder = child.mode in (_FOLDER, _SUBMODULE) or (child.mode == _LINK and not Path(name).suffix)
            may_hold = child.mode == _LINK and self.follow(place / name).is_relative_to(self.root)
            if is_folder or may_hold or name.lower().endswith(SUFFIXES):
                yield from self.files(path / name, (*above, place))

    def _advice(self, path: Path) -> str:
        return f'"{path}" is needed as it was at {self.name}: in a partial clone, fetch it first'

    def _resolved(self, path: Path) -> Path:
        """Follow a path's links. Outside the repository, only a place that it still leads to is known."""
        place = self.follow(path)
        if not place.is_relative_to(self.root) and place != real(path):
            message = f'at {self.name}, "{path}" led out of the repository, where git cannot follow'
            raise Fault("git-failed", message, None, "keep links relative, and inside the repository")
        return place

    def follow(self, path: Path) -> Path:
        """Do what `realpath` does, with the links inside the repository as they were at the commit."""
        place, waiting, links = Path(), list(reversed(path.absolute().parts)), 0
        while waiting:
            name = waiting.pop()
            place = place.parent if name == ".." else place / name
            if links < _MOST_LINKS and (target := self._target(place)) is not None:
                place, links = place.parent, links + 1
                waiting += reversed(target.parts)
        return place

    def _target(self, place: Path) -> Path | None:
        if not place.is_relative_to(self.root):
            return place.readlink() if os.path.islink(place) else None  # noqa: PTH114 (`is_symlink` may raise)
        if (entry := self._entry(place)) is None or entry.mode != _LINK:
            return None
        return Path(os.fsdecode(entry.repository.run("cat-file", "blob", entry.id, hint=self._advice(place))))

    def _entry(self, place: Path) -> _Entry | None:
        if place == self.root:
            return _Entry(_FOLDER, self.id, _Repository(self.root), self.id, Path())
        return self._children(place.parent).get(place.name) if place.is_relative_to(self.root) else None

    def _children(self, place: Path) -> Mapping[str, _Entry]:
        if place not in self._folders:
            folder = self._entry(place)
            if folder is not None and folder.mode == _SUBMODULE:
                folder = self._submodule(place, folder)
            self._folders[place] = self._listed(place, folder) if folder and folder.mode == _FOLDER else {}
        return self._folders[place]

    def _listed(self, place: Path, folder: _Entry) -> dict[str, _Entry]:
        listing = folder.repository.run("ls-tree", "--full-tree", "-z", folder.id, hint=self._advice(place))
        children = {}
        for line in os.fsdecode(listing).split("\0")[:-1]:
            facts, _, name = line.partition("\t")
            mode, _, object_id = facts.split()
            children[name] = folder._replace(mode=mode, id=object_id, inside=folder.inside / name)
        return children

    def _submodule(self, place: Path, link: _Entry) -> _Entry | None:
        """Find a submodule's top folder. One that is neither checked out nor changed has none to compare."""
        if os.path.lexists(place / ".git"):
            repository: _Repository | None = _Repository(place)
        elif link.repository.store is None and link.repository.staged(place) == (_SUBMODULE, link.id):
            return None
        else:
            repository = _stored(link)
        if repository is None or repository.commit(link.id) is None:
            name = os.path.relpath(place)
            message = f'the submodule "{name}" was at {link.id[:12]}, which this clone does not have'
            hint = f"fetch that commit, as with git submodule update --init while {self.name} is checked out"
            raise Fault("git-failed", message, None, hint)
        return _Entry(_FOLDER, link.id, repository, link.id, Path())


def _stored(link: _Entry) -> _Repository | None:
    """Find the git folder that a submodule leaves behind when it is removed or moved."""
    outer = link.repository
    settings = outer.run("config", "-z", "--blob", f"{link.commit}:.gitmodules", "--list")
    for setting in os.fsdecode(settings).split("\0"):
        key, _, value = setting.partition("\n")
        if key.endswith(".path") and Path(value) == link.inside:
            store = outer.storage("modules") / key.removeprefix("submodule.").removesuffix(".path")
            return _Repository(outer.root, store) if store.is_dir() else None
    return None
