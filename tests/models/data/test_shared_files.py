"""Specs and distributions that read a file alike share its scans, and each gets what it would get alone."""

import json

import numpy as np
import pytest

from safetyspec.api.checking import check_all
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.sources import recent

pytestmark = pytest.mark.usefixtures("large")
ROWS = {"data": "../rows.csv"}
MEAN = "E(x) <= 1"


@pytest.fixture
def checked(tmp_path):
    """Check specs that each have a folder, a distribution and a claim, and list what each reports."""
    draw = np.random.default_rng(0)
    cells = zip(draw.random(60).round(4), draw.integers(0, 2, 60), draw.integers(1, 4, 60), strict=True)
    lines = [f"{x},{label},{w},{'ab'[label] if x > 0.1 else ''}" for x, label, w in cells]
    (tmp_path / "rows.csv").write_text("\n".join(["x,label,w,g", *lines]))
    (tmp_path / "titled.csv").write_text("\n".join(["a,b", "", "x,y", "1,2", "3,4"]))

    def write(name, entry, claim):
        (tmp_path / name).mkdir(exist_ok=True)
        path = tmp_path / name / "spec.yaml"
        path.write_text(json.dumps({"distributions": {"d": entry}, "requirements": [claim]}))
        return path

    def check(**specs):
        run = check_all([write(name, *each) for name, each in specs.items()], Options())
        return [(each.results, each.diagnostics, each.inputs) for each in run.specs]

    return check


def test_a_spec_with_other_statistics_repeats_no_scan(checked, queries):
    first = ROWS, "auc(label, x) >= 0.1"
    checked(a=first)
    alone = len(queries)
    queries.clear()
    checked(a=first, b=(ROWS, "abs(auc(label, x)) >= 0.2"), c=first)
    assert len(queries) == alone > 0


PAIRS = {
    "weights": (ROWS, ROWS | {"weight": "w"}, "E(x) <= E(w)"),
    "counts": (ROWS | {"weight": "w"}, ROWS | {"count": "w"}, "count >= E(w)"),
    "clusters": (
        ROWS | {"confidence": "90%"},
        ROWS | {"confidence": "90%", "cluster": "w"},
        "P(label) <= E(w)",
    ),
    "where": (ROWS | {"where": "x > 0.5"}, ROWS | {"where": "x > 0.6"}, MEAN),
    "no rows": (ROWS | {"where": "x > 2"}, ROWS | {"where": "x > 2"}, MEAN),
    "missing cells": (ROWS, ROWS | {"missing": "drop"}, "P(g = a) <= 1"),
    "kept cells": (ROWS | {"missing": "unknown"}, ROWS | {"missing": "keep"}, "H(g) <= 2"),
    "na_values": (ROWS | {"missing": "drop"}, ROWS | {"missing": "drop", "na_values": ["3"]}, "E(w) <= 3"),
    "a declared range": (ROWS, ROWS | {"variables": {"x": {"between": [0, 0.5]}}}, MEAN),
    "a layout": (ROWS, ROWS | {"skip": 2, "columns": ["label", "x", "w", "g"]}, MEAN),
}


@pytest.mark.parametrize(("first", "second", "claim"), PAIRS.values(), ids=PAIRS)
def test_each_spec_reports_what_it_does_alone(checked, first, second, claim):
    one, other = checked(a=(first, claim)) + checked(b=(second, claim))
    assert one[:2] != other[:2]
    assert checked(a=(first, claim), b=(second, claim)) == [one, other]
    assert checked(b=(second, claim), a=(first, claim)) == [other, one]


def test_the_names_in_each_spec_choose_its_header(checked):
    titled = {"data": "../titled.csv"}
    specs = {"a": (titled, "P(a = x) <= 1"), "b": (titled, "E(x) = 2")}
    results, _, _ = checked(**specs)[1]
    assert [each.verdict for each in results] == ["pass"]


def test_files_that_were_closed_are_opened_again(checked, queries, monkeypatch):
    specs = {"a": (ROWS, MEAN), "b": (ROWS, "E(w) <= 3"), "c": (ROWS, MEAN)}
    expected, scans = checked(**specs), len(queries)
    monkeypatch.setattr(recent, "_MOST_SOURCES", 1)
    assert checked(**specs) == expected
    assert len(queries) > 2 * scans


def test_a_file_that_is_rewritten_is_read_again(load):
    assert load("x\na\na\nb\n", "x").tally("x") == {"a": 2, "b": 1}
    assert load("x\na\nb\nb\nb\n", "x").tally("x") == {"a": 1, "b": 3}
