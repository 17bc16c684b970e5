"""What cells mean, and what becomes of missing ones, whether the cube or the engine reads them."""

import numpy as np
import pyarrow as pa
import pytest

from safetyspec.core.diagnostics import Fault
from safetyspec.core.joint import Undefined
from safetyspec.core.model import Condition
from safetyspec.core.terms import Column, apply
from safetyspec.models.data import profile

pytestmark = pytest.mark.usefixtures("any_size")
X, Y = Column("x"), Column("y")
FRACTIONS = [f"{n}.5" for n in range(60)]  # on lines 2 to 61


def column(cells, delimiter=","):
    return f"x{delimiter}y\n" + "".join(f'"{cell}"{delimiter}{n % 2}\n' for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "tally"),
    [
        (["TRUE", "yes", "yes", "1.0", "No"], {"No": 1, "yes": 4}),
        (["10", "9", "9.0", " 9"], {"9": 3, "10": 1}),
        (["007", "7", "7.0"], {"007": 1, "7": 2}),
        (["9007199254740993", "9007199254740992"], {"9007199254740992": 1, "9007199254740993": 1}),
        (["Zürich", "Zürich", "ZU\u0308RICH ", "a\0b"], {"a\0b": 1, "Zürich": 3}),
        (["50%", "−1e-1", ".5"], {"-0.1": 1, "0.5": 2}),
        (["1,234", "1,234,567"], {"1234": 1, "1234567": 1}),
        (["1,234", "0,5"], {"0.5": 1, "1.234": 1}),
        (["1.234"], {"1.234": 1}),
        (["2026-01-31T23:00:00Z", "2026/1/31", "31 Jan 2026 9:00", "January 31, 2026"], {"2026-01-31": 4}),
        (["31.01.2026", "01.02.2026"], {"2026-01-31": 1, "2026-02-01": 1}),
        (["1/31/2026", "1/2/2026"], {"2026-01-02": 1, "2026-01-31": 1}),
    ],
    ids=str,
)
def test_spellings(load, cells, tally):
    found = load(column(cells * 50), "x").tally("x")
    assert list(found.items()) == [(name, 50 * count) for name, count in tally.items()]


@pytest.mark.parametrize(
    ("cells", "keys", "total"),
    [
        ([*map(str, range(60)), "0.25"], {}, 1770.25),
        ([*FRACTIONS, "1,000.5", "50%", "007"], {}, 2808),
        ([f"{n + 1}.000,5" for n in range(60)], {}, 1830030),
        ([f"{n + 1},000" for n in range(60)], {"decimal": "."}, 1830000),
        ([*FRACTIONS, "-999.0", "-"], {"na_values": ("-999", "-"), "missing": "drop"}, 1800),
        (["1,5"] * 60 + ["-999,00"], {"na_values": ("-999",), "missing": "drop"}, 90),
        ([*(f"{n},5" for n in range(60)), "-99,9"], {"na_values": ("-99.9",), "missing": "drop"}, 1800),
        ([*(f"{n + 1},500" for n in range(60)), "0,500"], {}, 1860.5),
        ([*FRACTIONS, "nan", "N/A", "?", "NULL", " "], {"missing": "drop"}, 1800),
    ],
)
def test_numbers(load, cells, keys, total):
    opened = load(column(cells), "x", **keys)
    mean = opened.ask("expect", [opened.variables["x"].number]).value[0]
    assert mean * opened.ask("size", given=Condition(reads=(X,))).rows == pytest.approx(total)


def test_kinds(load):
    opened = load("few,many,part,one\n" + "".join(f"{n % 3},{n},{n % 2}.5,yes\n" for n in range(1100)))
    few, many, part, one = map(opened.variables.get, [" FEW", "many", "part", "one"])
    assert (few.outcomes.names, few.declared, few.term) == (("0", "1", "2"), False, Column("few"))
    assert (many.outcomes, many.continuous, part.outcomes, part.continuous) == (None, False, None, True)
    assert one.outcomes.names == ("yes", "no")


@pytest.mark.parametrize(
    ("cells", "keys", "use", "message"),
    [
        ([*FRACTIONS, "five"], {}, "number", '"five" on line 62 of rows.csv, which is not a number'),
        ([*map(str, range(60)), "1_0"], {}, "number", '"1_0" on line 62'),
        ([*FRACTIONS, "+-1"], {}, "number", r'"\+-1" on line 62'),
        (["1", "0.5"], {"count": "x", "variables": {"x": ["0.5", "1"]}}, "number", "cannot be a count"),
        ([*FRACTIONS, "NaN"], {"na_values": ()}, "number", '"NaN" on line 62'),
        ([*FRACTIONS, "0,5"], {}, "number", '"0,5" on line 62 .* does not go with'),
        ([*FRACTIONS], {"decimal": ","}, "number", '"0.5" on line 2'),
        (["7"] * 60 + ["1,234"], {}, "number", '"1,234" on line 62 .* thousands'),
        ([*map(str, range(60)), "1,234"], {}, "number", '"1,234" on line 62 .* thousands'),
        (["01/02/2026"], {}, "date", "day first or month first"),
        (["2026-01-02", "soon"], {}, "date", '"soon" on line 3 .* not a date'),
        (["1", "0", "1", "maybe"], {}, "event", '"maybe" on line 5'),
        (["1", "0", ""], {"missing": "keep"}, "class", "1 missing cell, on line 4"),
        (["a", "b", "c"], {"variables": {"x": ["a", "b"]}}, "class", '"c" on line 4 .* not a declared'),
        (FRACTIONS, {"variables": {"x": (0, 59)}}, "number", '"59.5" on line 61 .* not between 0 and 59'),
        (FRACTIONS, {"count": "x"}, "number", '"0.5" on line 2 .* cannot be a count'),
        ([*FRACTIONS, "-1"], {"weight": "x"}, "number", '"-1" on line 62 .* cannot be a weight'),
    ],
)
def test_a_bad_cell_is_named_with_its_line(load, cells, keys, use, message):
    with pytest.raises(Fault, match=message):
        load(column(cells), "x", **keys).schema.check_type("x", use)


def test_other_columns_can_settle_a_decimal_mark(load):
    assert load("x;y\n1.234;0,5\n", "x").tally("x") == {"1234": 1}
    assert load("x;y\n1.000;0,5\n", "x", variables={"x": ["1", "1000"]}).tally("x") == {"1000": 1}
    assert load('x,y\n"1,234",0.5\n', "x").tally("x") == {"1234": 1}
    with pytest.raises(Fault, match="thousands"):
        load("x;y\n1.234;5\n", "x").tally("x")


def test_a_late_cell_settles_the_decimal_mark_or_leaves_it_open(load):
    descending = [f"{n}.500" for n in range(60, -1, -1)]
    assert load(column(descending, ";"), "x").ask("expect", [X]).value == pytest.approx([30.5])
    with pytest.raises(Fault, match=r'"1\.234" on line 62 .* thousands'):
        load(column([*range(60), "1.234"], ";"), "x").tally("x")
    with pytest.raises(Fault, match="thousands"):
        load("x\ty\n" + "".join(f"{n},500\t0,5\n" for n in range(1, 60)) + "9.500\t0,5\n", "x").tally("x")


@pytest.mark.parametrize("late", [["9007199254740992", "9007199254740993"], [" 07", " 007"]], ids=str)
def test_late_codes_stay_apart(load, late):
    assert len(load(column([*range(60), *late]), "x").tally("x")) == 62


def test_zeros_of_either_sign_count_once(load):
    zeros = pa.table({"x": np.arange(60) + 0.5, "y": [0, 1] * 30, "z": [0.0, -0.0] * 30})
    opened = load(zeros, "x y z")
    joint = opened.ask("joint", [apply(">", apply("+", X, Column("z")), 20)])
    assert joint.counts.tolist() == [20, 40]


def test_a_missing_cell_is_an_error_only_where_it_is_read(load):
    text = column([*FRACTIONS, "", "NA", "", "NA"])  # y is 0 where x is empty
    opened, gap = load(text, "x y"), apply("missing", X)
    with pytest.raises(Fault, match='"x" has 4 missing cells, the first on line 62'):
        opened.ask("expect", [X])
    with pytest.raises(Fault, match="4 missing cells"):  # counted over all groups
        opened.ask("joint", [apply(">", X, 1)], given=Condition().within([Y], [1]))
    with pytest.raises(Fault, match="4 missing cells"):
        load(text, "x y", where=apply(">", X, 1)).ask("size")
    with pytest.raises(Fault, match="4 missing cells"):
        load(text, "y", weight="x").ask("joint", [Y])
    assert opened.ask("expect", [X], given=Condition().given(apply("not", gap))).value == pytest.approx([30])
    guarded = [apply("if", gap, 0, X), apply("fill", X, 0), apply("or", gap, apply(">", X, 59))]
    assert opened.ask("expect", guarded).value * 64 == pytest.approx([1800, 1800, 5])


def test_kept_cells_are_an_outcome(load):
    opened = load(column(["a", "", "NA", "b"] * 20), "x", missing="keep")
    assert opened.tally("x") == {"a": 20, "b": 20, "missing": 40}
    assert opened.ask("expect", [apply("missing", X)]).value == [0.5]
    assert load(column(["NA", "ZA"]), variables={"x": ["NA", "ZA"]}).tally("x") == {"NA": 1, "ZA": 1}


def test_unknown_cells_are_read_only_when_filled(load):
    opened = load(column(["1", "", "0", "1"] * 20), "x y", missing="unknown")
    assert opened.distribution.unknown_cells == {"x"}
    with pytest.raises(Undefined, match="20 unknown cells"):
        opened.ask("joint", [X])
    assert opened.ask("expect", [apply("fill", X, 0), apply("fill", X, 1)]).value == pytest.approx(
        [0.5, 0.75]
    )


def test_no_rows_after_where(load):
    with pytest.raises(Fault, match=r'no rows of rows\.csv meet "where"'):
        load(column(FRACTIONS), "x", where=apply(">", X, 99)).ask("size")


def test_first_rows_that_mislead(load, monkeypatch):
    monkeypatch.setattr(profile, "CUBE", 60)
    rows = [(0, 0, 0, "t")] * 50 + [(n + 0.5, n % 7, n % 11, f"t{n}") for n in range(300)]
    opened = load("x,y,z,t\n" + "".join(",".join(map(str, row)) + "\n" for row in rows), "x y z t")
    terms = [opened.variables[name].number for name in "xyz"]
    assert opened.ask("expect", terms).value == pytest.approx(np.mean([row[:3] for row in rows], axis=0))
    assert len(opened.tally("t")) == 301
