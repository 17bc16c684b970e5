"""Which files are specs, and which files those read."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from safetyspec.core.diagnostics import Fault, Log

DEFAULT_PATHS = (Path("safetyspec.yaml"), Path("specs"))
SUFFIXES = (".yaml", ".yml")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_SEPARATORS = re.compile(r"""[\r\n,{}\[\]"':]|\s-\s""")


class _Reading(NamedTuple):
    names: set[Path]
    has_requirements: bool


def find_specs(paths: Sequence[Path]) -> list[Path]:
    """The files among `paths`, and the YAML files under its folders that are no other spec's input."""
    if not (paths := paths or _defaults()):
        hint = 'name a spec or a folder, or start one with "safetyspec init"'
        raise Fault(
            "nothing-to-check", 'there is no "safetyspec.yaml" and no "specs" folder here', None, hint
        )
    found: dict[Path, Path] = {}
    for path in paths:
        if not (files := _files(path)):
            raise Fault("nothing-to-check", f'there is no .yaml or .yml file under "{path}"')
        for file in files:
            found.setdefault(real(file), file)
    optional = found.keys() - map(real, paths)
    if not optional or len(found) == 1:
        return list(found.values())
    readings = {place: _read(file) for place, file in found.items()}
    names = {place: reading.names - {place} for place, reading in readings.items()}
    named = set().union(*names.values())
    # A file is left out only on the word of one that is certainly checked, and never if it has requirements.
    checked = {place for place in found if readings[place].has_requirements or place not in named & optional}
    inputs = set().union(*(names[place] for place in checked))
    return [file for place, file in found.items() if place in checked or place not in inputs]


def inputs_of(paths: Iterable[Path], data: Iterable[Path]) -> set[Path]:
    """Every file or pattern that checking `paths`, with these replacements for their data, might read."""
    inputs = _expanded(data)
    for path in list(paths) or _defaults():
        with suppress(Fault):
            for file in _files(path):
                inputs |= {real(file), *_read(file).names}
    return inputs


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises on a loop of links


def _defaults() -> list[Path]:
    return [path for path in DEFAULT_PATHS if os.path.lexists(path)]


def _files(path: Path) -> list[Path]:
    return sorted(_walk(path)) if os.path.isdir(path) else [path]  # noqa: PTH112 (`Path.is_dir` may raise)


def _walk(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> NoReturn:
        raise Fault("unreadable-file", f'cannot read "{error.filename}": {str(error.strerror).lower()}')

    seen = set()
    for folder, subfolders, files in os.walk(top, onerror=refuse, followlinks=True):
        seen.add(real(Path(folder)))
        subfolders[:] = sorted(name for name in subfolders if real(Path(folder, name)) not in seen)
        yield from (Path(folder, name) for name in files if name.lower().endswith(SUFFIXES))


def _read(spec: Path) -> _Reading:
    from safetyspec.spec.read import named_files, read
    from safetyspec.spec.read.files import contents

    if not os.path.isfile(spec):  # noqa: PTH113 (a pipe can be read only once)
        return _Reading(set(), False)
    log = Log()
    draft = read(spec, log)
    names = named_files(draft)
    if log.failed:
        with suppress(Fault):
            names += [spec.parent / name for name in _guessed_names(contents(spec))]
    return _Reading(_expanded(names), bool(draft.requirements))


def _guessed_names(raw: bytes) -> set[str]:
    """Whatever looks like a file's name in a spec too broken to say for sure."""
    text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")
    phrases = {phrase.strip() for phrase in _SEPARATORS.split(_COMMENT.sub("", text))}
    words = phrases.union(*map(str.split, phrases))
    return {word for word in words if re.search(r"\.[A-Za-z]{2,5}$", word) and "**" not in word}


def _expanded(names: Iterable[Path]) -> set[Path]:
    """The names themselves, and the files that match those which are patterns."""
    valid = [name for name in names if "\0" not in str(name)]
    matches = (match for name in valid for match in glob.glob(str(name), recursive=True))  # noqa: PTH207
    return {real(path) for path in (*valid, *map(Path, matches))}
