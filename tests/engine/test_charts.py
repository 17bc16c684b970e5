"""The numbers behind the charts, against scikit-learn and pandas."""

import numpy as np
import pytest
import yaml
from sklearn import calibration, metrics

from safetyspec.api.checking import Extras, check_all
from safetyspec.spec.bind.interface import Options
from tests.reports.portfolio import loans

FRAME = loans()
FRAME["day"] = [f"2026-{1 + number % 12:02}-15" for number in range(len(FRAME))]
FRAME["guess"] = np.roll(FRAME.region, 1)
FRAME["w"] = 1 + FRAME.age % 3
FRAME["gappy"] = FRAME.pd.where(FRAME.age > 25)
FLAGGED = FRAME.pd >= 0.3
REQUIREMENTS = {
    "roc": "auc >= 0.6",
    "other score": "auc(score = old_pd) >= 0.6",
    "given": {"require": "auc >= 0.6", "given": "age > 50"},
    "weighted": {"require": "auc >= 0.6", "under": "weighted"},
    "dropped": {"require": "average_precision(score = gappy) >= 0.4", "under": "dropping"},
    "cutoff": "recall(specificity = 90%) >= 0.2",
    "precision": "average_precision >= 0.4",
    "calibration": "ece(bins = 4) <= 0.1",
    "matrix": "recall >= 0.5",
    "classes": "kappa(label = region, prediction = guess) >= -0.5",
    "drift": "TV(young.region || holdout.region) <= 0.1",
    "months": {"require": "P(bad) <= 0.5", "for_each": "month(day)"},
    "unordered": {"require": "P(bad) <= 0.5", "for_each": "region"},
    "trend": "increasing(P(bad) by bins(pd, 0.2, 0.4, 0.6))",
    "worlds": "recall(prediction = pd >= cut) >= 0.1",
}


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("charts")
    FRAME.to_csv(folder / "loans.csv", index=False)
    holdout = {"data": "loans.csv", "label": "bad", "score": "pd", "prediction": "pd >= 0.3"}
    spec = {
        "under": "holdout",
        "possibilities": {"cut": {"possible": [0.2, 0.4]}},
        "distributions": {
            "holdout": holdout,
            "weighted": {**holdout, "weight": "w"},
            "dropping": {**holdout, "missing": "drop"},
            "young": {"data": "loans.csv", "where": "age < 30"},
        },
        "requirements": REQUIREMENTS,
    }
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    return lambda **extras: check_all([folder / "spec.yaml"], Options(), extras=Extras(**extras)).specs[0]


@pytest.fixture(scope="module")
def report(check):
    found = check(charts=True)
    assert found.verdict != "error", found.diagnostics
    return found


@pytest.fixture
def charts(report):
    return {id: drawn[0] for (id, _), drawn in report.charts.items()}


def lies_on(curve, xs, ys):
    exact = np.column_stack([xs, ys])
    return all(np.abs(exact - point).sum(axis=1).min() < 1e-9 for point in curve.points)


def test_charts_come_only_on_request_and_change_no_result(check, report):
    without = check()
    assert (without.charts, without.results) == ({}, report.results)


@pytest.mark.parametrize(
    ("id", "rows", "score", "weight"),
    [
        ("roc", FRAME, "pd", None),
        ("other score", FRAME, "old_pd", None),
        ("given", FRAME[FRAME.age > 50], "pd", None),
        ("weighted", FRAME, "pd", FRAME.w),
    ],
    ids=["roc", "other score", "given", "weighted"],
)
def test_the_roc_curve(charts, id, rows, score, weight):
    xs, ys, _ = metrics.roc_curve(rows.bad, rows[score], sample_weight=weight, drop_intermediate=False)
    assert lies_on(charts[id], xs, ys)
    assert metrics.auc(*zip(*charts[id].points, strict=True)) == pytest.approx(metrics.auc(xs, ys), abs=0.003)


def test_the_operating_point_is_that_of_the_score(charts, report):
    assert charts["roc"].operating_point == pytest.approx(tuple(FLAGGED.groupby(FRAME.bad).mean()))
    assert charts["other score"].operating_point is None
    fallout, recall = charts["cutoff"].operating_point
    assert 0.09 < fallout <= 0.1
    assert recall == pytest.approx(next(each.value for each in report.results if each.id == "cutoff"))


@pytest.mark.parametrize(("id", "score"), [("precision", "pd"), ("dropped", "gappy")])
def test_the_precision_recall_curve(charts, id, score):
    rows = FRAME.dropna(subset=score)
    precision, recall, _ = metrics.precision_recall_curve(rows.bad, rows[score])
    assert len(charts[id].points) > 30
    assert lies_on(charts[id], recall, precision)


def test_the_calibration_curve(charts):
    # scikit-learn closes bins on the right, so move the scores off the edges.
    shares, means = calibration.calibration_curve(FRAME.bad, FRAME.pd + 1e-12, n_bins=4)
    assert np.array(charts["calibration"].points) == pytest.approx(np.column_stack([means, shares]))


def test_confusion_matrices(charts):
    assert np.array_equal(charts["matrix"].counts, metrics.confusion_matrix(FRAME.bad, FLAGGED))
    several = metrics.confusion_matrix(FRAME.region, FRAME.guess, labels=list(charts["classes"].classes))
    assert np.array_equal(charts["classes"].counts, several)


def test_histograms(charts):
    young, every = (rows.region.value_counts(normalize=True) for rows in (FRAME[FRAME.age < 30], FRAME))
    assert {name: (p, q) for name, p, q in charts["drift"].bars} == {
        name: pytest.approx((young[name], every[name])) for name in every.index
    }


def test_lines_over_ordered_groups(charts):
    months = FRAME.groupby(FRAME.day.str[:7]).bad.mean()
    assert list(charts["months"].values) == [(name, pytest.approx(rate)) for name, rate in months.items()]
    bands = FRAME.groupby(np.digitize(FRAME.pd, [0.2, 0.4, 0.6])).bad.mean()
    assert [value for _, value in charts["trend"].values] == pytest.approx(list(bands))


def test_what_has_no_one_picture_gets_none(charts):
    assert not {"unordered", "worlds"} & charts.keys()
