"""Load a spec, from disk or through any other reader such as a git commit, and its files of values.

A span names its file by the same path whichever reader gave the bytes, so a `draft.File` resolves itself.
"""

import hashlib
import stat
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from safetyspec.core.diagnostics import Fault, Log, Span, located
from safetyspec.core.limits import SPEC_BYTES
from safetyspec.core.results import Input
from safetyspec.spec.draft import Data, Draft, Graph, NetworkFile, ValueFile
from safetyspec.spec.graph_files import with_graph_files
from safetyspec.spec.policies.waivers import attached
from safetyspec.spec.read.faults import Faults
from safetyspec.spec.read.recognition import redacted
from safetyspec.spec.read.sections import ANY_NAME
from safetyspec.spec.read.shapes import is_empty
from safetyspec.spec.read.top import read_spec
from safetyspec.syntax import document
from safetyspec.syntax.nodes import Items, Node, Scalar

_UNREADABLE = {ANY_NAME: "distributions"}  # as `Draft.broken`: any name may have been declared


def load(path: Path, log: Log) -> Draft:
    """Load whatever is sound in a spec on disk, and log its faults."""
    with log.attempt():
        return load_with(contents, path, log)
    return Draft(path, broken=_UNREADABLE)


def load_with(read: Callable[[Path], bytes], path: Path, log: Log) -> Draft:
    """Load a spec through `read`. Log the faults of the spec, and let those of `read` propagate.

    >>> text = b"{values: {run: {file: run.json}}, requirements: [run.loss < 1]}"
    >>> draft = load_with(lambda path: text, Path("specs/model.yaml"), Log())
    >>> [path.as_posix() for path in named_files(draft)]
    ['specs/run.json']
    """
    draft = _load_one(read, path, log)
    if draft.includes:
        from safetyspec.spec.policies.including import Includer  # this loads the statistics

        draft = Includer(lambda policy: _load_one(read, policy, log), log).merged(draft, {})
    return attached(draft, log)


def _load_one(read: Callable[[Path], bytes], path: Path, log: Log) -> Draft:
    raw, parsing, faults = read(path), Log(), Faults()
    draft = faults.attempt(lambda: read_spec(path, document.load(raw, path.as_posix(), parsing), faults))
    for fault in redacted([*parsing.diagnostics, *faults.found], raw):
        log.add(fault)
    hashed = Input(path.as_posix(), len(raw), hashlib.sha256(raw).hexdigest())
    return with_graph_files(replace(draft or Draft(path, broken=_UNREADABLE), inputs=(hashed,)), read, log)


def named_files(draft: Draft) -> list[Path]:
    """List every file, folder or pattern that a draft names."""
    files = [value.file for value in draft.values if isinstance(value, ValueFile)]
    files += [entry.file for entry in draft.includes]
    for distribution in draft.distributions:
        if isinstance(distribution.body, NetworkFile | Graph) and distribution.body.file:
            files.append(distribution.body.file)
        elif isinstance(distribution.body, Data):
            files += distribution.body.source.files
            files += (file for each in distribution.body.join for file in each.data.source.files)
    return list(dict.fromkeys(file.path for file in files))


def contents(path: Path) -> bytes:
    """Read a spec or a file of values from disk, within the limit on its size."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise Fault("unreadable-file", f'"{path}" is a folder, not a file')
        if status.st_size > SPEC_BYTES:
            hint = 'rows belong in a file under "data", which has no limit'
            message = f'"{path}" is larger than the limit of {SPEC_BYTES >> 20} MB'
            raise Fault("too-large", message, None, hint)
        with path.open("rb") as file:
            return file.read(SPEC_BYTES + 1)  # a pipe has no size to check beforehand
    except FileNotFoundError:
        raise Fault("missing-file", f'there is no file "{path}"') from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise Fault("unreadable-file", f'cannot read "{path}": {cause.lower()}') from None


def read_values(path: Path, span: Span) -> dict[tuple[str, ...], Scalar]:
    """Map each key path of a JSON or YAML file to its scalar, list items by index. Put faults at `span`."""
    with located(span):
        raw = contents(path)
    log, faults = Log(), Faults()
    root = faults.attempt(document.load, raw, path.as_posix(), log)
    for fault in (*faults.found, *log.diagnostics):
        if fault.level == "error":
            place = f"{path}, line {fault.span.line}" if fault.span else path
            raise Fault(fault.code, f"{place}: {fault.message}", span, fault.hint)
    if root is None or is_empty(root):
        raise Fault("empty-value", f'"{path}" holds no values', span)
    return dict(_leaves(root, ()))


def _leaves(node: Node, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Scalar]]:
    if isinstance(node, Scalar):
        yield path, node
    elif isinstance(node, Items):
        for index, item in enumerate(node.items):
            yield from _leaves(item, (*path, str(index)))
    else:
        for key, value in node.entries:
            yield from _leaves(value, (*path, key.text))
