"""Bytes to text, in the encodings that editors save."""

import codecs

from safetyspec.core.diagnostics import Fault

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    codecs.BOM_UTF8: "UTF-8",
}


def decode(raw: bytes) -> str:
    marked = next((encoding for mark, encoding in _MARKS.items() if raw.startswith(mark)), None)
    encodings = [marked] if marked else ["UTF-8", "Windows-1252"]
    for encoding in encodings:
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff")
    raise Fault("encoding", _cause(raw, encodings), hint="save it as UTF-8 text")


def _cause(raw: bytes, encodings: list[str]) -> str:
    head = raw[:4096]
    fewer, more = sorted(head[start::2].count(0) for start in (0, 1))
    if len(encodings) == 1 or not more:
        return f"the file is not {' or '.join(encodings)} text: it is in another encoding, or damaged"
    if more > len(head) / 4 and fewer < more / 4:
        return "the file looks like UTF-16 without a byte order mark (BOM)"
    return "the file is binary, not text: it holds NUL bytes"
