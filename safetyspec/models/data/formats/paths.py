"""Expand a path, a folder or a pattern into data files."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from glob import glob, has_magic
from pathlib import Path
from typing import NoReturn

from safetyspec.core.diagnostics import Fault, closest
from safetyspec.core.files import real, walk
from safetyspec.models.data.formats import text

_VERSIONED = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")


def find(written: str, folder: Path) -> dict[Path, str]:
    """Map each file that `written` names to its label in messages."""
    path = folder / written
    if os.path.isdir(path):  # noqa: PTH112 - Path's own tests raise on a name that is too long
        names = list(_inside(path, Path(written)))
    elif os.path.exists(path):  # noqa: PTH110
        return {path: written}
    elif has_magic(written) and "\0" not in written:
        names = glob(written, root_dir=folder, recursive=True)  # noqa: PTH207 - it may be absolute
        names = [name for name in names if not _is_bookkeeping(Path(name), Path(written))]
        for parent in sorted({parent for name in names for parent in Path(name).parents}):
            _refuse_versioned(folder / parent, parent)
        names = [name for name in names if not (folder / name).is_dir()]
    else:
        raise Fault("missing-file", f'there is no file "{written}"', hint=_hint(written, path))
    files = {folder / name: name for name in sorted(names)}
    if not files:
        raise Fault("missing-file", f'no file matches "{written}"')
    return files


def distinct(files: Mapping[Path, str]) -> dict[Path, str]:
    """Keep each file once, since patterns may overlap, and refuse one that is also there compressed."""
    real_folder = cache(os.path.realpath)

    def place(path: Path) -> tuple[str, str]:
        folder, name = os.path.split(path)
        return real_folder(folder), name

    once = {place(real(path) if path.is_symlink() else path): (path, label) for path, label in files.items()}
    plain: dict[tuple[str, str], str] = {}
    for path, label in once.values():
        if (key := place(path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path)) in plain:
            message = f"{plain[key]} and {label} are one file twice, so its rows would count twice"
            raise Fault("twin-files", message, hint="remove one of them, or name just the other")
        plain[key] = label
    return dict(once.values())


def _inside(top: Path, label: Path) -> Iterator[str]:
    """Yield the names of the data files below a folder, each starting with `label`."""

    def refuse(error: OSError) -> NoReturn:
        raise text.unreadable(str(label / Path(error.filename).relative_to(top)), error)

    for folder, subfolders, names in walk(top, refuse):
        shown = label / folder.relative_to(top)
        _refuse_versioned(folder, shown)
        # Names like _SUCCESS and .part-0.crc are a writer's bookkeeping, but _year=2026 is a partition.
        subfolders[:] = [name for name in subfolders if re.match("[^._]|_.*=", name)]
        prefix = str(shown / "*").removesuffix("*")  # a Path for each file would be slow
        yield from (prefix + name for name in names if name[0] not in "._")


def _is_bookkeeping(name: Path, pattern: Path) -> bool:
    """Tell whether a wildcard has led into a folder like _temporary, or to a file like _SUCCESS."""
    asked = [part for part in pattern.parts if part.startswith("_")]
    parts = name.parts if pattern.name in ("*", "**") else name.parent.parts
    hidden = (part for part in parts if part.startswith("_") and "=" not in part)
    return any(not any(fnmatch(part, each) for each in asked) for part in hidden)


def _refuse_versioned(folder: Path, shown: Path) -> None:
    for log, kind in _VERSIONED.items():
        if os.path.lexists(folder / log):
            message = f"{shown} is a {kind} table, whose files also hold rows that have been replaced"
            raise Fault("bad-data", message, hint="export its rows, or read it as a table or a data frame")


def _hint(written: str, path: Path) -> str:
    if "://" in written:
        return "only local files are read; download it first"
    with suppress(OSError, ValueError):  # no such folder, or a name that none could have
        if match := closest(path.name, [entry.name for entry in path.parent.iterdir()]):
            return f'did you mean "{Path(written).with_name(match)}"?'
    return f"looked for {path}"
