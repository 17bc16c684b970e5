"""`missing: unknown`, against every filling written out."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.special import betaincinv

from tests.support import results

COLUMNS = {"label": (0, 1), "prediction": (0, 1), "region": ("north", "south", "west")}
_ = None
ROWS = [
    *[(1, 1, "north")] * 4,
    *[(0, 0, "north")] * 3,
    *[(1, 0, "south"), (0, 1, "south"), (1, 1, "south"), (0, 0, "west"), (1, 1, "west")],
    *[(_, 1, "north"), (_, 0, "south"), (1, _, "west"), (_, _, "north"), (1, 1, _), (0, _, _)],
]


@cache
def fillings():
    ways = (
        list(
            product(
                *(
                    every if cell is None else [cell]
                    for cell, every in zip(row, COLUMNS.values(), strict=True)
                )
            )
        )
        for row in ROWS
    )
    columns = (map(np.array, zip(*rows, strict=True)) for rows in product(*ways))
    return [(label == 1, prediction == 1, region) for label, prediction, region in columns]


def spec_of(folder, rows=ROWS, **keys):
    lines = [COLUMNS, *(["" if cell is None else str(cell) for cell in row] for row in rows)]
    (path := folder / "rows.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    data = {"data": str(path), "missing": "unknown", "variables": {"region": list(COLUMNS["region"])}}
    return {"distributions": {"rows": data | keys}}


def extremes(statistic):
    values = [statistic(*each) for each in fillings()]
    return min(values), max(values)


STATISTICS = {
    "accuracy": lambda y, p, r: np.mean(y == p),
    "precision": lambda y, p, r: np.mean(y[p]),
    "fpr": lambda y, p, r: np.mean(p[~y]),
    "P(region = west | label)": lambda y, p, r: np.mean(r[y] == "west"),
    "P(missing(label), label)": lambda y, p, r: np.mean(y & [row[0] is None for row in ROWS]),
    "count(label, region != south)": lambda y, p, r: np.sum(y & (r != "south")),
}


@pytest.mark.parametrize("name", STATISTICS)
def test_a_proportion_or_count_has_its_exact_range(tmp_path, name):
    low, high = extremes(STATISTICS[name])
    claims = (
        f"{name} <= {high}",
        f"{name} < {high}",
        f"{name} > {low}",
        f"lowest({name}) = {low}",
        f"highest({name}) = {high}",
        f"possible({name} >= {high})",
        f"possible({name} < {low})",
    )
    found = results(spec_of(tmp_path), *claims)
    assert [each.verdict for each in found] == ["pass", "fail", "fail", "pass", "pass", "pass", "fail"]
    assert (found[0].range, found[1].value, found[2].value) == (
        approx((low, high)),
        approx(high),
        approx(low),
    )


def test_where_reads_the_filling_too(tmp_path):
    (result,) = results(spec_of(tmp_path, where="region != west"), "precision >= 0.5")
    assert result.range == approx(extremes(lambda y, p, r: np.mean(y[p & (r != "west")])))


def test_groups_have_their_own_ranges_even_if_a_row_may_be_in_any(tmp_path):
    found = results(spec_of(tmp_path), {"require": "accuracy >= 0.5", "for_each": "region"})
    assert {each.group["region"]: each.range for each in found} == {
        name: approx(extremes(lambda y, p, r, name=name: np.mean((y == p)[r == name])))
        for name in COLUMNS["region"]
    }


def test_a_gap_fails_in_a_real_filling_and_passes_for_all(tmp_path):
    rows = [(label, 1 if prediction is None else prediction, "north") for label, prediction, _ in ROWS]
    # Of 12 predicted positives 8 to 10 are positive, and of 6 predicted negatives 1 or 2.
    claims = (f"gap(P(label) by prediction) {relation} 10 / 12 - 1 / 6" for relation in ("<=", "<"))
    assert [each.verdict for each in results(spec_of(tmp_path, rows), *claims)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("claim", "verdict", "words"),
    [
        ("precision >= 0.5 and recall >= 0.9", "fail", "fill the missing cells of label and prediction"),
        ("precision >= 0.5 and recall >= 0.5", "pass", ""),
        ("P(label) + P(not label) <= 1.01", "inconclusive", "no one filling"),
        ("P(label) != 0.6", "inconclusive", "no one filling"),
        ("f1 >= 0.99", "inconclusive", "unknown cell"),
        ("E(label) >= 0.99", "inconclusive", "unknown cell"),
        ("f1 >= 0.99 or accuracy >= 0.99", "inconclusive", "unknown cell"),
        ("f1 >= 0.1 and accuracy >= 0.99", "fail", ""),
        ("P(prediction | label, missing(label)) ^ 2 <= 1", "inconclusive", "no row meets"),
        ("P(prediction | label, missing(label)) <= 0.9", "fail", ""),
        ("P(prediction > P(label)) <= 0.9", "inconclusive", "built on P(label)"),
        ("possible(label and missing(label))", "pass", ""),
        ("count = 18", "pass", ""),
    ],
)
def test_only_what_is_shown_is_said(tmp_path, claim, verdict, words):
    (result,) = results(spec_of(tmp_path), claim)
    assert (result.verdict, words in result.explanation) == (verdict, True), result.explanation


def test_a_filling_between_the_extremes_can_leave_a_proportion_undefined(tmp_path):
    rows = [(None, 1, "north"), (None, 0, "north"), (1, 0, "north"), (1, 1, "north")]
    assert results(spec_of(tmp_path, rows), "necessary(specificity >= 0)")[0].verdict == "inconclusive"


def test_a_group_that_only_a_filling_makes_large_enough_is_judged(tmp_path):
    rows = [*[(1, 1, "north")] * 3, (1, 0, "west"), (1, 0, None)]
    claim = {"require": "accuracy >= 0.5", "for_each": "region", "skip_groups_below": 2}
    found = results(spec_of(tmp_path, rows), claim)
    assert {each.group["region"]: each.verdict for each in found} == {"north": "pass", "west": "fail"}


def test_missing_cells_go_with_other_unknowns(tmp_path):
    low, _ = extremes(STATISTICS["accuracy"])
    spec = spec_of(tmp_path) | {
        "possibilities": {"floor": {"between": [0.2, 0.5]}, "extra": {"possible": [0, 0.1]}},
        "values": {"overall": "accuracy"},
    }
    passed, failed = results(spec, *(f"overall - {low} {each} floor + extra - 0.6" for each in (">=", ">")))
    assert (passed.verdict, failed.verdict) == ("pass", "fail")
    assert failed.world == {"floor": 0.5, "extra": 0.1}


def test_with_confidence_the_worst_filling_is_bounded(tmp_path):
    rows = [(1, 1, "north")] * 180 + [(0, 1, "north")] * 10 + [(None, 1, "north")] * 10
    bound = betaincinv(180, 21, 0.05)
    claims = (f"precision >= {each}" for each in (bound - 0.001, bound + 0.001, 0.95))
    found = results(spec_of(tmp_path, rows, confidence="95%"), *claims)
    assert [each.verdict for each in found] == ["pass", "inconclusive", "fail"]
    assert (found[0].value, found[0].range) == (approx(0.9), approx((0.9, 0.95)))
    assert found[0].interval[0] == approx(bound)
    (throughout,) = results(
        spec_of(tmp_path, rows, confidence="95%"), f"necessary(precision >= {bound + 0.001})"
    )
    assert throughout.verdict == "inconclusive"
