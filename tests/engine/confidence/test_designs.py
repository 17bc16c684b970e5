"""Clusters, weights and looks, against the published steps taken on the rows themselves in pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, special, stats

from tests.support import check, errors, results

RANGES = {"wait": {"between": [0, 60]}, "w": {"between": [0, 4]}}


def synthetic_visits():
    random = np.random.default_rng(3)
    patient = np.repeat(np.arange(60), random.integers(1, 7, 60))
    frail, noise = random.normal(size=60)[patient], random.normal(size=(4, len(patient)))
    label = (frail + noise[0] > 0.3).astype(int)
    return pd.DataFrame({
        "patient": patient,
        "eye": random.choice(["left", "right"], len(patient)),
        "label": label,
        "score": (label + frail / 2 + noise[1]).round(1),
        "old": (label + frail / 2 + noise[1] + noise[2]).round(1),
        "wait": np.clip(20 + 8 * frail + noise[3], 0, 60).round(1),
        "w": random.integers(1, 4, len(patient)),
    })  # fmt: skip


VISITS = synthetic_visits()


@pytest.fixture
def spec(tmp_path):
    def write(rows=VISITS, **keys):
        rows.to_csv(path := tmp_path / "visits.csv", index=False)
        own = {"data": str(path), "confidence": "95%", "prediction": "score >= 0.5", "variables": RANGES}
        return {"distributions": {"d": own | keys}}

    return write


def padded(x, worst, weights=1, heaviest=0, by=VISITS.patient):
    """Return the upper margin of a mean (the lower if `worst` is below it), and the units' influences."""
    units = pd.DataFrame({"y": x * weights, "w": (x * 0 + 1) * weights}).dropna().groupby(by).sum()
    value, phantom = units.y.sum() / units.w.sum(), max(units.w.max(), heaviest)
    units.loc[-1] = phantom * worst, phantom
    mean, n = units.y.sum() / units.w.sum(), len(units)
    side = 1 if worst > value else -1

    def influence(about):
        return (units.y - about * units.w) / units.w.sum()

    def quantile(about, second=1, third=1):
        variance = (influence(about) ** 2).sum() * second
        skew = 2 * (influence(about) ** 3).sum() * third / variance**1.5
        return stats.pearson3.ppf(0.5 + side * 0.45, skew, mean, variance**0.5)

    delta = quantile(mean, n / (n + 1), n**2 / ((n + 1) * (n + 2)))
    is_wider = (units.w != 1).any() and side * (quantile(delta) - delta) > 0
    bound = optimize.brentq(lambda at: quantile(at) - at, delta, worst) if is_wider else delta
    return bound - value, influence(mean)


def combined(first, second, sign=1):
    (a, one), (b, other) = first, second
    shared = len(one.index.intersection(other.index)) > 1
    r = shared * sign * (one * other).sum() / np.sqrt((one**2).sum() * (other**2).sum())
    return np.sqrt(a * a + b * b + 2 * r * abs(a * b))


def placements(score):
    positives, negatives = (score[VISITS.label == label].to_numpy() for label in (1, 0))
    wins = (positives[:, None] > negatives) + (positives[:, None] == negatives) / 2
    return [
        pd.Series(wins.mean(axis), VISITS.index[VISITS.label == axis]).reindex(VISITS.index)
        for axis in (1, 0)
    ]


LONGEST = VISITS.groupby("patient").size().max()


@pytest.mark.parametrize(
    ("keys", "steps"),
    [
        pytest.param({"cluster": "patient"}, {}, id="clusters"),
        pytest.param({"cluster": {"by": "patient", "largest": 30}}, {"heaviest": 30}, id="largest"),
        pytest.param({"weight": "w"}, {"weights": VISITS.w, "heaviest": 4, "by": VISITS.index}, id="weights"),
        pytest.param({"cluster": "patient", "count": "w"}, {"weights": VISITS.w}, id="counted rows"),
        pytest.param(
            {"cluster": "patient", "weight": "w"}, {"weights": VISITS.w, "heaviest": 4 * LONGEST}, id="both"
        ),
    ],
)
def test_a_mean_gets_the_phantom_unit_bound(spec, keys, steps):
    (result,) = results(spec(**keys), "E(wait) <= 30")
    margins = [padded(VISITS.wait, worst, **steps)[0] for worst in (0, 60)]
    assert np.subtract(result.interval, result.value) == pytest.approx(margins)
    assert result.evidence.get("clusters") == (60 if "cluster" in keys else None)


def test_precision_may_lose_a_whole_cluster(spec):
    right = VISITS.label.where(VISITS.score >= 2)
    (result,) = results(spec(cluster="patient", prediction="score >= 2"), "precision >= 0.5")
    assert right.groupby(VISITS.patient).count().max() < LONGEST
    assert result.interval[0] - result.value == pytest.approx(padded(right, 0, heaviest=LONGEST)[0])


def test_balanced_accuracy_allows_for_clusters_that_span_both_classes(spec):
    right = ((VISITS.score >= 0.5) == VISITS.label).astype(float)
    classes = [right.where(VISITS.label == label) for label in (0, 1)]
    below, above = (combined(*(padded(each, worst) for each in classes)) / 2 for worst in (0, 1))
    (result,) = results(spec(cluster="patient"), "balanced_accuracy >= 0.5")
    assert np.subtract(result.interval, result.value) == pytest.approx([-below, above])


def test_a_gap_allows_for_clusters_that_span_its_groups(spec):
    flagged = (VISITS.score >= 0.5).astype(float)
    eyes = [flagged.where(VISITS.eye == eye) for eye in ("left", "right")]
    ends = (a.mean() - b.mean() + combined(padded(a, 1), padded(b, 0), -1) for a, b in (eyes, eyes[::-1]))
    (result,) = results(spec(cluster="patient"), "gap(selection_rate by eye) <= 0.9")
    assert result.interval[1] == pytest.approx(max(ends))


@pytest.mark.parametrize("cluster", ["patient", "none"])
def test_auc_and_a_difference_of_two_are_bounded_by_placements(spec, cluster):
    new, old = placements(VISITS.score), placements(VISITS.old)
    written, by = spec(cluster=cluster), VISITS.get(cluster, VISITS.index.to_series())
    alone, paired = results(written, "auc <= 0.99", "auc - auc(score = old) <= 0.5")
    differences = (padded(a - b, 1, by=by) for a, b in zip(new, old, strict=True))
    assert alone.interval[1] - alone.value == pytest.approx(combined(*(padded(x, 1, by=by) for x in new)))
    assert paired.interval[1] - paired.value == pytest.approx(combined(*differences))


def test_auc_is_not_paired_with_a_proportion(spec):
    written = spec(cluster="none")
    halves = ({"require": f"{each} >= 0.5", "confidence": "97.5%"} for each in ("auc", "accuracy"))
    auc, accuracy, difference = results(written, *halves, "auc - accuracy >= 0")
    assert difference.interval == pytest.approx(np.subtract(auc.interval, accuracy.interval[::-1]))


def test_each_group_has_the_bounds_of_its_own_rows(spec):
    rows = VISITS.assign(wait=VISITS.wait.mask(VISITS.index % 9 == 0))
    claims = "auc >= 0.5", "E(wait) <= 30", "corr(wait, w) <= 0.5"
    keys = {"cluster": "patient", "missing": "drop"}
    grouped = results(spec(rows, **keys), *({"require": each, "for_each": "eye"} for each in claims))
    left = rows[rows.eye == "left"]
    alone = [*results(spec(left, **keys), claims[0]), *results(spec(left.dropna(), **keys), *claims[1:])]
    assert [each.interval for each in grouped[::2]] == [pytest.approx(each.interval) for each in alone]


def test_missing_cells_take_their_worst_values_in_clusters(spec):
    rows = VISITS.assign(label=VISITS.label.astype("Int64").mask(VISITS.index % 9 == 0))
    (unknown,) = results(spec(rows, cluster="patient", missing="unknown"), "P(label) >= 0.1")
    assert unknown.interval[0] - rows.label.fillna(0).mean() == pytest.approx(
        padded(rows.label.fillna(0).astype(float), 0)[0]
    )


@pytest.mark.parametrize(
    ("keys", "claim", "reason"),
    [
        ({"cluster": "patient"}, "median(wait) <= 59", "no method for confidence with `cluster`"),
        ({"cluster": "patient"}, "independent(label; w > 0 and score > 0)", "with `cluster`"),
        ({"cluster": "eye"}, "P(label) <= 0.99", "at least 10 clusters, and has 2"),
        ({"cluster": "eye"}, "auc >= 0.1", "at least 10 clusters, and has 2"),
        ({"cluster": "eye"}, "sd(wait) >= 0.001", "at least 10 clusters, and has 2"),
        ({"cluster": "eye"}, "sd(wait) <= 29", "at least 10 clusters, and has 2"),
        ({"weight": "w", "variables": {"eye": ["left", "right"]}}, "P(label) <= 0.99", "w: {between"),
        ({"weight": "w"}, "ks <= 0.99", "with `weight`"),
        ({"looks": "any"}, "auc >= 0.1", "give `looks` a number"),
        ({"looks": "any", "cluster": "patient"}, "P(label) <= 0.99", "give `looks` a number"),
        ({}, "E(wait) / theil(wait) >= 1", "no method"),
    ],
)
def test_a_design_without_a_method_is_inconclusive_and_not_called_tested(spec, keys, claim, reason):
    (result,) = results(spec(**keys), claim)
    assert result.verdict == "inconclusive"
    assert reason in " ".join(result.reasons)
    assert "at 95%" not in result.headline


def test_an_id_may_repeat_outside_where(spec):
    rows = pd.DataFrame({"doc_id": [*range(30)] * 2, "run": [1] * 30 + [2] * 30, "right": 1})
    (result,) = results(
        spec(rows, where="run = 2", prediction="right", variables={"run": [1, 2]}), "P(right) >= 0.9"
    )
    assert (result.verdict, result.rows) == ("pass", 30)


def test_planned_looks_share_the_risk():
    counts = {"variables": ["bad"], "counts": {"yes": 60, "no": 1940}, "confidence": "95%", "looks": 12}
    (result,) = results({"distributions": {"d": counts}}, "P(bad) <= 0.05")
    assert result.interval[1] == pytest.approx(stats.beta.isf(0.05 / 12, 61, 1940))


def test_the_bound_for_any_look_is_where_the_likelihood_ratio_mixes_to_twenty():
    counts = {"variables": ["bad"], "counts": {"yes": 6, "no": 194}, "confidence": "95%", "looks": "any"}
    (result,) = results({"distributions": {"d": counts}}, "P(bad) <= 0.5")
    m = result.interval[1]
    prior = stats.beta(50 * m, 50 * (1 - m))
    mixed, _ = integrate.quad(lambda p: (p / m) ** 6 * ((1 - p) / (1 - m)) ** 194 * prior.pdf(p), 0, m)
    assert mixed / prior.cdf(m) == pytest.approx(20)


@pytest.mark.parametrize("counts", [[3, 190, 7], [120, 10, 70]], ids=["in the middle", "at the ends"])
def test_a_mean_at_any_look_is_bounded_where_two_martingales_average_twenty(counts):
    def mixture(x, m):
        prior, bets, z = stats.beta(50 * m, 50 * (1 - m)), special.expit(range(-5, 4)), (m - x) / (1 - m)
        ratio, _ = integrate.quad(
            lambda p: np.prod((p / m) ** x * ((1 - p) / (1 - m)) ** (1 - x)) * prior.pdf(p), 0, m
        )
        bernstein = np.exp(bets * z.sum() + (bets + np.log(1 - bets)) * (z @ z)).mean()
        return (ratio / prior.cdf(m) + bernstein) / 2

    sample = {"variables": ["x"], "counts": dict(zip([2, 2.25, 2.5], counts, strict=True)), "looks": "any"}
    (result,) = results({"distributions": {"d": sample | {"confidence": "95%"}}}, "E(x) <= 2.4")
    shares, (low, high) = np.repeat([0, 0.5, 1], counts), (np.array(result.interval) - 2) / 0.5
    assert [mixture(1 - shares, 1 - low), mixture(shares, high)] == pytest.approx([20, 20])


@pytest.mark.parametrize("claim", ["P(label) <= 0.9", "auc >= 0.5", "E(wait) <= 30"])
def test_a_row_that_where_leaves_out_needs_no_cluster(spec, claim):
    (alone,) = results(spec(VISITS[VISITS.eye == "left"], cluster="patient"), claim)
    rows = VISITS.assign(patient=VISITS.patient.where(VISITS.eye == "left"))
    (among,) = results(spec(rows, cluster={"by": "patient"}, where="eye = left"), claim)
    assert among.interval == pytest.approx(alone.interval)


@pytest.mark.parametrize(
    ("rows", "keys", "code"),
    [
        (VISITS.rename(columns={"patient": "patientId"}), {"confidence": "none"}, "repeated-id"),
        (
            VISITS.assign(patient=VISITS.patient.mask(VISITS.index == 5)),
            {"cluster": "patient"},
            "missing-key-cell",
        ),
        (VISITS, {"cluster": {"by": "patient", "largest": 2}}, "cluster-too-large"),
        (VISITS, {"cluster": "patients"}, "unknown-column"),
        (VISITS, {"cluster": {"by": "patient", "largest": 0}}, "bad-value"),
        (VISITS, {"looks": 2.5}, "bad-value"),
    ],
    ids=["repeated id", "no key", "too large", "no column", "no rows", "half a look"],
)
def test_a_design_that_does_not_fit_the_rows_is_one_error(spec, rows, keys, code):
    claims = [{"require": claim, "confidence": "90%"} for claim in ("P(label) <= 0.9", "auc >= 0.5")]
    assert [each.code for each in errors(check(spec(rows, **keys) | {"requirements": claims}))] == [code]
