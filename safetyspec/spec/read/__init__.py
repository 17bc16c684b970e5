"""From a spec's file to a `Draft`: every check that needs no name resolved and no other file opened."""

import hashlib
from pathlib import Path

from safetyspec.core.diagnostics import Log, Span
from safetyspec.core.results import Input
from safetyspec.spec.draft import Draft
from safetyspec.spec.read.faults import Faults
from safetyspec.spec.read.files import contents, named_files
from safetyspec.spec.read.sections import ANY_NAME
from safetyspec.spec.read.shapes import is_empty
from safetyspec.spec.read.top import fill, no_requirements
from safetyspec.spec.read.values import read_values
from safetyspec.syntax.document import load

__all__ = ["named_files", "read", "read_bytes", "read_values"]


def read(path: Path, log: Log) -> Draft:
    """Whatever is sound in the spec at `path`. Its faults go to `log`."""
    with log.attempt():
        return read_bytes(contents(path), path, log)
    return _unreadable(Draft(path))


def read_bytes(raw: bytes, path: Path, log: Log) -> Draft:
    """As `read`, for a spec whose bytes come from elsewhere."""
    blank = Draft(path, Input(path.as_posix(), len(raw), hashlib.sha256(raw).hexdigest()))
    faults = Faults()
    draft = faults.attempt(_draft, raw, blank, log, faults)
    for fault in faults.found:
        log.add(fault)
    return draft or _unreadable(blank)


def _draft(raw: bytes, blank: Draft, log: Log, faults: Faults) -> Draft:
    file = blank.path.as_posix()
    root = load(raw, file, log)
    if root is None or is_empty(root):
        raise no_requirements(root.span if root else Span(file, 1, 1, 0, ""))
    return fill(blank, root, faults)


def _unreadable(blank: Draft) -> Draft:
    return Draft(blank.path, blank.source, broken={ANY_NAME: "distributions"})
