import pytest

from safetyspec.core.diagnostics import Fault
from safetyspec.syntax.text import decode

TEXT = "name: Zürich €5\n"


@pytest.mark.parametrize(
    "raw",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        f"\ufeff{TEXT}".encode("utf-16-le"),
        f"\ufeff{TEXT}".encode("utf-16-be"),
        TEXT.encode("utf-32"),
        TEXT.encode("cp1252"),
    ],
)
def test_every_encoding_gives_the_same_text(raw):
    assert decode(raw) == TEXT


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (TEXT.encode("utf-16-le"), "UTF-16 without a byte order mark"),
        (TEXT.encode("utf-16-be"), "UTF-16 without a byte order mark"),
        (TEXT.encode("utf-16")[:-1], "not UTF-16"),
        ("a: é é".encode()[:-1], "not UTF-8 text"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00\x00\x00", "binary"),
        (b"a: \x81\x8d", "not WINDOWS-1252"),
    ],
)
def test_other_bytes_are_refused_by_name(raw, cause):
    with pytest.raises(Fault, match=cause):
        decode(raw)
