"""Find the specs among files and folders, and the inputs that they read."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, NoReturn

from safetyspec.core.diagnostics import Diagnostic, Fault, Log, Span
from safetyspec.core.files import real, walk
from safetyspec.core.limits import SPEC_BYTES
from safetyspec.core.results import Run
from safetyspec.syntax.text import detect_encoding

SUFFIXES = (".yaml", ".yml", ".json")
DEFAULT_PATHS = (*(Path(f"safetyspec{suffix}") for suffix in SUFFIXES), Path("specs"))
_COMMENT = re.compile(r"(?:^|\s)#.*")
_SEPARATORS = re.compile(r"""[\r\n,{}\[\]"':]|\s-\s""")


class _Summary(NamedTuple):
    names: set[Path]
    has_requirements: bool
    is_policy: bool = False


def find_specs(paths: Sequence[Path], log: Log | None = None, policies: bool = False) -> list[Path]:
    """Find the specs as `specs_among` does, and raise if a folder, or the defaults, hold none."""
    specs = specs_among(paths, log or Log(), policies)
    for path in paths:
        if not files_under(path):
            raise Fault("nothing-to-check", f'no .yaml, .yml or .json file under "{path}" is a spec')
    if paths and not specs:
        hint = "check the specs that include them; lint and diff take policies"
        raise Fault("nothing-to-check", "there are only policies here, and no spec", None, hint)
    if not specs:
        message = 'there is no spec in "safetyspec.yaml" here, and none in a folder "specs"'
        raise Fault("nothing-to-check", message, None, 'name a spec, or start one with "safetyspec init"')
    return specs


def specs_among(paths: Sequence[Path], log: Log, policies: bool = True) -> list[Path]:
    """List the files among `paths` and the specs under its folders, and note each file that is passed over.

    No paths means `DEFAULT_PATHS`. A file that a spec reads is left out with no note. Without
    `policies`, a policy in a folder is left out too.
    """
    found: dict[Path, Path] = {}
    for path in paths or _defaults():
        for file in _files(path, _refuse):
            # Two links to one spec are two specs, since each reads the files beside itself.
            found.setdefault(real(file.parent) / file.name, file)
    files, given = list(found.values()), set(map(real, paths))
    if given.issuperset(map(real, files)):
        return files
    summaries = {file: _read(file) for file in files if real(file) in given or _may_be_spec(file)}
    # A file is left out only on the word of one that is checked, and never if it has requirements.
    named = {name for file, summary in summaries.items() for name in summary.names - {real(file)}}
    checked = {
        file
        for file, summary in summaries.items()
        if summary.has_requirements or real(file) in given or not _is_read(file, named)
    }
    inputs = {name for file in checked for name in summaries[file].names}
    for file in files:
        if file not in summaries and not _is_read(file, inputs):
            message = f'"{file}" is passed over, since it has none of a spec\'s keys'
            log.add(Diagnostic("note", "passed-over", message, Span(file.as_posix(), 1, 1, 0, "")))
    specs = [file for file in summaries if file in checked or not _is_read(file, inputs)]
    skipped = [
        file for file in specs if summaries[file].is_policy and not policies and real(file) not in given
    ]
    for file in skipped:
        if not _is_read(file, inputs):
            message = f'"{file}" is passed over, since it is a policy, and no spec here includes it'
            log.add(Diagnostic("note", "passed-over", message, Span(file.as_posix(), 1, 1, 0, "")))
    return [file for file in specs if file not in skipped]


def files_under(path: Path) -> list[Path]:
    """List the path itself, or the possible specs under a folder. Raise if a folder is unreadable."""
    return [file for file in _files(path, _refuse) if file == path or _may_be_spec(file)]


def inputs_of(paths: Sequence[Path], data: Iterable[Path]) -> set[Path]:
    """List each file, folder or pattern that checking `paths` might read, with this `data` replaced."""
    searched = list(paths)
    if not any(map(os.path.lexists, paths)):  # then they may be the remains of a misspelt option
        searched += _defaults()
    specs = [file for path in searched for file in _files(path) if file in paths or _may_be_spec(file)]
    return _expanded(data, Path()).union(map(real, specs), *(_read(spec).names for spec in specs))


def with_notes(run: Run, log: Log) -> Run:
    """Append what the search for specs noted to the report of the last one."""
    *others, last = run.specs
    return replace(run, specs=(*others, replace(last, diagnostics=(*last.diagnostics, *log.diagnostics))))


def repository_of(path: Path) -> Path | None:
    """Find the root of the git repository that a real path lies in."""
    return next((each for each in (path, *path.parents) if os.path.lexists(each / ".git")), None)


def _defaults() -> list[Path]:
    return [path for path in DEFAULT_PATHS if os.path.lexists(path)]


def _refuse(error: OSError) -> NoReturn:
    raise Fault("unreadable-file", f'cannot read "{error.filename}": {str(error.strerror).lower()}')


def _files(path: Path, on_error: Callable[[OSError], None] | None = None) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` may raise)
        return [path]
    files = (folder / name for folder, _, names in walk(path, on_error) for name in names)
    return sorted(file for file in files if file.name.lower().endswith(SUFFIXES))


def _is_read(file: Path, inputs: set[Path]) -> bool:
    """Test whether a file is one of the inputs, or is JSON in a folder of data."""
    folders = real(file).parents if file.suffix.lower() == ".json" else ()
    return not inputs.isdisjoint((real(file), *folders))


def _may_be_spec(file: Path) -> bool:
    """Test a file's keys. One that cannot be read counts as a spec, so that checking it says why."""
    from safetyspec.spec.read.recognition import may_be_spec

    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                return may_be_spec(stream.read(SPEC_BYTES + 1))
    return True


def _read(spec: Path) -> _Summary:
    from safetyspec.spec.load import contents, load, named_files

    if not os.path.isfile(spec):  # noqa: PTH113 (a pipe can be read only once)
        return _Summary(set(), False)
    log = Log()
    draft = load(spec, log)
    names = named_files(draft)
    if log.failed:
        with suppress(Fault):
            names += [spec.parent / name for name in _guessed_names(contents(spec))]
    return _Summary(_expanded(names, spec.parent), bool(draft.requirements), draft.policy is not None)


def _guessed_names(raw: bytes) -> set[str]:
    """Find the words that look like file names in a broken spec, so that no report overwrites them."""
    text = raw.decode(detect_encoding(raw) or "utf-8", "replace")
    phrases = {phrase.strip() for phrase in _SEPARATORS.split(_COMMENT.sub("", text))}
    words = phrases.union(*map(str.split, phrases))
    return {word for word in words if re.search(r"\.[A-Za-z]{2,5}$", word) and "**" not in word}


def _expanded(names: Iterable[Path], folder: Path) -> set[Path]:
    """List the names, and the files that match those which are patterns. The folder is no pattern."""
    found = [name for name in names if "\0" not in str(name)]
    for pattern in [name.relative_to(folder) if name.is_relative_to(folder) else name for name in found]:
        matches = glob.glob(str(pattern), root_dir=folder, recursive=True)  # noqa: PTH207 (it may be absolute)
        found += (folder / match for match in matches if not os.path.isdir(folder / match))  # noqa: PTH112
    return set(map(real, found))
