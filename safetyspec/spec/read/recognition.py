"""Tell specs from other YAML and JSON files by their top-level keys."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from safetyspec.core.diagnostics import Diagnostic, Fault, Log, Span, closest
from safetyspec.spec.read.top import SPEC
from safetyspec.syntax.document import load
from safetyspec.syntax.nodes import Entries

_SECTIONS = ("requirements", "distributions", "possibilities")  # long enough to be known when misspelt
_COMMON_KEYS = {"name", "version", "description", "metadata", "include", "policy"}  # as in Compose or npm
_QUOTE_NOTHING = {
    *("encoding", "too-large", "too-deep", "unprintable", "yaml", "yaml-tag", "second-document"),
    *("no-requirements", "wrong-shape"),
}
_REQUIREMENTS = re.compile(r"""(?m)^[ \t{-]*+["']?requirements["']?[ \t]*:""")
_KEY = re.compile(r"""(?<!\w)(\w++)["']?[ \t]*+:""")
_UNICODE_PADDING = b"\0\xff\xfe\xef\xbb\xbf"


def may_be_spec(raw: bytes) -> bool:
    """Test whether a file has any of a spec's keys, even misspelt or in a document that does not parse."""
    return _has_any(SPEC.keys.keys() - {"policy"}, raw)


def is_surely_spec(raw: bytes) -> bool:
    """Test whether a file has a key that is particular to specs."""
    return _has_any(SPEC.keys.keys() - _COMMON_KEYS, raw)


def redacted(diagnostics: Sequence[Diagnostic], raw: bytes) -> Iterator[Diagnostic]:
    """Yield a file's diagnostics, without any of its text unless it has a key that is particular to specs."""
    # A file that is only too large is not parsed again for its keys.
    if any(found.code != "too-large" for found in diagnostics) and is_surely_spec(raw):
        yield from diagnostics
        return
    for found in diagnostics:
        if found.code in _QUOTE_NOTHING:
            yield replace(found, span=found.span and found.span._replace(source=""))
        else:
            message = 'this file is no spec: it has neither "requirements" nor "distributions"'
            start = found.span and Span(found.span.file, 1, 1, 1, "")
            yield Diagnostic("error", "not-a-spec", message, start)


def _has_any(wanted: Container[str], raw: bytes) -> bool:
    text = _ascii(raw)
    if text.lstrip().startswith("["):
        return False
    if _REQUIREMENTS.search(text):
        return True
    try:
        root = load(raw, "", Log())
        keys = {key.text for key, _ in root.entries} if isinstance(root, Entries) else set()
    except Fault:
        keys = set(_KEY.findall(text))
    return any(key in wanted or closest(key, _SECTIONS) for key in keys)


def _ascii(raw: bytes) -> str:
    """Decode the ASCII characters of a file in any Unicode encoding, even a damaged one."""
    return raw.translate(None, _UNICODE_PADDING).decode("ascii", "ignore")
