"""Encodings and compression are told from a file's bytes, and decoding is strict."""

import gzip

import pytest
from xopen import xopen

from safetyspec.core.diagnostics import Fault
from safetyspec.core.files import Damaged, read_decompressed

ROWS = "BMI,town\n20,Zürich\n30,Köln\n"
TOWNS = {"Zürich": 1, "Köln": 1}


def late_accent(megabytes):
    return "note,town\n" + f"{'x' * 1000},Bern\n" * 1000 * megabytes + "x,Zürich\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_the_first_accent_may_come_after_a_megabyte(load, encoding):
    assert load(late_accent(1).encode(encoding), "town").tally("town") == {"Bern": 1000, "Zürich": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_after_all_that_the_detector_reads(load, encoding):
    assert load(late_accent(8).encode(encoding), "town").tally("town") == {"Bern": 8000, "Zürich": 1}


def test_a_byte_that_does_not_fit_the_detected_encoding_is_refused_even_in_an_unread_column(load):
    with pytest.raises(Fault, match="not utf-8 text") as caught:
        load(late_accent(8).encode("cp1252").replace(b"Bern", "Köln".encode(), 1), "note").tally("note")
    assert caught.value.code == "bad-encoding"
    assert "encoding: windows-1252" in caught.value.diagnostic.hint


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_named_encoding_may_have_a_byte_order_mark(load, encoding):
    opened = load('\ufeff"town"\nZürich\nKöln\n'.encode(encoding), "town", encoding=encoding)
    assert opened.tally("town") == TOWNS


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compression_is_told_by_content_and_a_cut_file_is_damaged(load, tmp_path, suffix):
    path = tmp_path / f"packed.{suffix}"
    with xopen(path, "wb", threads=0) as file:
        file.write(ROWS.encode())
    assert load(path.read_bytes(), "town").tally("town") == TOWNS
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(Damaged):
        read_decompressed(path)


@pytest.mark.parametrize("pack", [gzip.compress, bytes], ids=["compressed", "unpacked by a browser"])
def test_a_name_that_ends_in_gz_decides_nothing(tmp_path, pack):
    (tmp_path / "rows.csv.gz").write_bytes(pack(ROWS.encode()))
    assert read_decompressed(tmp_path / "rows.csv.gz") == ROWS.encode()
