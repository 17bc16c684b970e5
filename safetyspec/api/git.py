"""The files of a repository as they were at one commit. Nothing is checked out."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from safetyspec.core.diagnostics import Fault
from safetyspec.core.records import record

_LINK = b"120000"


def _git(root: Path, *words: str, feed: bytes = b"") -> bytes:
    command = ["git", "--literal-pathspecs", "-C", str(root), *words]
    try:
        done = subprocess.run(command, input=feed, capture_output=True, check=False)
    except FileNotFoundError:
        raise Fault("no-git", "--base needs git, which is not installed") from None
    if done.returncode and done.stderr:
        raise Fault("git-failed", f"git says: {os.fsdecode(done.stderr).strip().splitlines()[0]}")
    return done.stdout


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _root(path: Path) -> Path | None:
    return next((each for each in (path, *path.parents) if os.path.lexists(each / ".git")), None)


@record
class Commit:
    root: Path
    name: str  # as the user gave it
    id: str

    @staticmethod
    def named(name: str, near: Path) -> "Commit":
        if (root := _root(_real(near))) is None:
            hint = "without git, compare two files: safetyspec diff OLD NEW"
            raise Fault("no-repository", f'"{near}" is not in a git repository', None, hint)
        found = _git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        if not found:
            hint = "in CI, a shallow clone may have to fetch it first"
            raise Fault("unknown-revision", f'git has no revision "{name}"', None, hint)
        return Commit(root, name, found.decode().strip())

    def holds(self, path: Path) -> bool:
        """Whether it lies in this repository, and not outside or in a submodule."""
        return _root(_real(path)) == self.root

    def _inside(self, path: Path) -> str | None:
        """From the root. Links below that are left to git, since they may have led elsewhere then."""
        whole = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would follow them)
        top = next((each for each in (*reversed(whole.parents), whole) if _real(each) == self.root), None)
        if top is None:
            return _real(path).relative_to(self.root).as_posix() if self.holds(path) else None
        return "/".join(whole.relative_to(top).parts)

    def _object(self, path: Path) -> tuple[bytes, str, bytes] | None:
        """Its type, its id and its contents."""
        if (inside := self._inside(path)) is None or "\n" in inside:
            return None
        asked = os.fsencode(f"{self.id}:{inside}\n")
        head, _, body = _git(self.root, "cat-file", "--batch", "--follow-symlinks", feed=asked).partition(
            b"\n"
        )
        match head.split():
            case [name, b"blob" | b"tree" as kind, size] if size.isdigit():
                return kind, name.decode(), body[:-1]
        return None

    def read(self, path: Path) -> bytes | None:
        found = self._object(path)
        return found[2] if found and found[0] == b"blob" else None

    def files(self, path: Path, suffixes: tuple[str, ...], above: tuple[str, ...] = ()) -> Iterator[Path]:
        """The path itself if it was a file, and else the files under it with these suffixes."""
        if (found := self._object(path)) is None or found[1] in above:
            return
        if found[0] == b"blob":
            if not above or path.name.lower().endswith(suffixes):
                yield path
            return
        for entry in _git(self.root, "ls-tree", "-r", "-z", found[1]).split(b"\0")[:-1]:
            file = path / os.fsdecode(entry.partition(b"\t")[2])
            if entry.startswith(_LINK):
                yield from self.files(file, suffixes, (*above, found[1]))
            elif file.name.lower().endswith(suffixes):
                yield file

    def deleted(self) -> list[Path]:
        """The files that it had and the working tree has not, from the working folder."""
        names = _git(self.root, "diff", "--name-only", "--no-renames", "--diff-filter=D", "-z", self.id, "--")
        return [Path(os.path.relpath(self.root / os.fsdecode(name))) for name in names.split(b"\0")[:-1]]

    def ignores(self, path: Path) -> bool:
        """Whether git does not keep the file now, so that it is made by a run."""
        return not self.holds(path) or not _git(self.root, "ls-files", "--", str(_real(path)))
