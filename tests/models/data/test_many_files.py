"""Files that are alike share a header and a scan, and each is still checked."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.formats import delimited

HEADER = "g,x,y\n"
PLAIN = HEADER + "a,1,2\na,3,4\n"


@pytest.fixture
def folder(tmp_path, load):
    def opened(*texts, **keys):
        names = [f"{index}.csv" for index in range(len(texts))]
        for name, text in zip(names, texts, strict=True):
            (tmp_path / name).write_bytes(text.encode())
        return load(names, "g x y", **keys)

    return opened


def test_alike_files_are_one_table(folder, queries):
    assert folder(PLAIN, PLAIN, HEADER + "b,5,6\n").tally("g") == {"a": 4, "b": 1}
    assert {query.count("read_csv") for query in queries} == {1}


VARIANTS = {
    "CRLF": "g,x,y\r\nb,5,6\r\n",
    "no final line end": HEADER + "b,5,6",
    "quotes": HEADER + '"b",5,6\n',
    "blank lines": HEADER + "\nb,5,6\n\n",
    "trailing delimiters": HEADER + "b,5,6,\n",
    "another order": "y,g,x\n6,b,5\n",
    "semicolons": "g;x;y\nb;5;6\n",
    "a title": "Scores\n\n" + HEADER + "b,5,6\n",
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_a_file_may_differ_from_its_neighbours(folder, text):
    opened = folder(PLAIN, text, HEADER, PLAIN)
    assert opened.tally("g") == {"a": 4, "b": 1}
    assert opened.tally("y") == {"2": 2, "4": 2, "6": 1}


FAULTS = {
    "units": (HEADER + "-,kg,cm\nb,5,6\n", "line 2 of 1.csv is a second header"),
    "a long row": (HEADER + "b,5,6\nb,5,6\nb,5,6,7\n", "line 4 of 1.csv has 4 cells"),
    "a repeated header": (PLAIN + PLAIN, "line 4 of 1.csv repeats the header"),
    "totals": (PLAIN + "Total,4,6\n", "line 4 of 1.csv is a row of totals"),
    "a missing cell": (HEADER + "b,5,6\n,5,6\n", "line 3 of 1.csv"),
}


@pytest.mark.parametrize(("text", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_located_in_its_own_file(folder, text, message):
    with pytest.raises(Fault, match=message):
        folder(PLAIN, text, PLAIN).tally("g")


def test_nested_files_share_a_table(tmp_path, load):
    for index, tags in enumerate([["a", "b"], ["b"], ["c", "b"]]):
        pq.write_table(pa.table({"items": [[{"g": tag} for tag in tags]]}), tmp_path / f"{index}.parquet")
    assert load(["*.parquet"], "g", rows="items").tally("g") == {"a": 1, "b": 3, "c": 1}


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("rows", [39, 40, 41, 200])
def test_the_first_parquet_files_give_the_sample_and_all_give_the_result(tmp_path, load, queries, rows):
    sizes = [0, 13, 26, rows - 39, 0]
    for index, size in enumerate(sizes):
        pq.write_table(
            pa.table({"x": pa.array([f"f{index}"] * size, "string")}), tmp_path / f"{index}.parquet"
        )
    assert load(["*.parquet"], "x").tally("x") == {f"f{nth}": size for nth, size in enumerate(sizes) if size}
    (sample,) = (query for query in queries if query.endswith("LIMIT 40"))
    assert ("4.parquet" in sample) == (rows < 40)


TOPS = {
    "plain": "a,1,2\n",
    "blank lines": "a,1,2\n" + "\n" * 30,
    "a cell of many lines": 'a,1,"2' + "\n." * 50 + '"\n',
}


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("top", TOPS.values(), ids=TOPS)
def test_a_sample_from_a_copy_of_the_first_lines_loses_no_row(folder, monkeypatch, top):
    monkeypatch.setattr(delimited, "_LARGE", 0)
    opened = folder(HEADER + "b,5,6\n" * 20 + top + "b,5,6\n" * 40, PLAIN)
    assert opened.tally("g") == {"a": 3, "b": 60}


@pytest.mark.usefixtures("large")
def test_a_fault_among_the_copied_lines_is_located_in_the_file(folder, monkeypatch):
    monkeypatch.setattr(delimited, "_LARGE", 0)
    with pytest.raises(Fault, match=r"line 22 of 0\.csv has 4 cells"):
        folder(HEADER + "b,5,6\n" * 20 + "a,1,2,3\n" + "b,5,6\n" * 40)
