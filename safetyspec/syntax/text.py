"""Detect the encoding of bytes, and decode them."""

from safetyspec.core.diagnostics import Fault

DETECTION_BYTES = 8_000_000
NOT_TEXT = "is not text: it holds binary or non-printable bytes, or is UTF-16 without a byte order mark"
BROKEN_UTF8 = "starts with a UTF-8 byte order mark, but holds bytes that are not UTF-8"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
# chardet takes a file for binary if 1% of it is control characters, which colour codes in cells exceed.
_CONTROLS_AS_SPACES = bytes.maketrans(bytes([*range(1, 9), *range(14, 32)]), b" " * 26)


class MisreadMark(UnicodeError):
    """A UTF-8 byte order mark was decoded in another encoding."""


def detect_encoding(raw: bytes) -> str | None:
    """Name the encoding of the first `DETECTION_BYTES`, or return None if they are not text."""
    if raw.isascii() and b"\0" not in raw:  # the detector takes longer to load than a small spec to check
        return "utf-8"

    import chardet

    start = raw[: DETECTION_BYTES + 1].translate(_CONTROLS_AS_SPACES)
    return chardet.detect(start, include_encodings=_ENCODINGS, max_bytes=DETECTION_BYTES)["encoding"]


def unmarked(text: str) -> str:
    """Remove the byte order mark from the start of a decoded text."""
    if text.startswith("ï»¿"):
        raise MisreadMark
    return text.lstrip("\ufeff")


def decode(raw: bytes) -> str:
    """Decode a whole file strictly, without its byte order mark.

    >>> decode("Zürich".encode("cp1252")), decode("Zürich".encode("utf-16"))
    ('Zürich', 'Zürich')
    """
    hint = "save it as UTF-8 text"
    if (encoding := detect_encoding(raw)) is None:
        raise Fault("encoding", f"the file {NOT_TEXT}", hint=hint)
    try:
        return unmarked(raw.decode(encoding))
    except MisreadMark:
        raise Fault("encoding", f"the file {BROKEN_UTF8}", hint=hint) from None
    except UnicodeDecodeError:
        message = f"the file is not {encoding.upper()} text: it is in another encoding, or damaged"
        raise Fault("encoding", message, hint=hint) from None
