"""Each method's interval, against scipy.stats, a closed form, or the definition on the rows themselves."""

import math

import numpy as np
import pytest
from scipy import stats

from tests.support import results


def sample(variables, counts, **keys):
    return {"distributions": {"s": {"variables": variables, "counts": counts, "confidence": "95%", **keys}}}


def listed(variables, *columns):
    """A sample of these rows, with the values that occur as its declared outcomes."""
    rows, counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)
    outcomes = {name: sorted(set(each)) for name, each in zip(variables, rows.T.tolist(), strict=True)}
    return sample(
        outcomes, [[*row, count] for row, count in zip(rows.tolist(), counts.tolist(), strict=True)]
    )


def interval(spec, statistic):
    return results(spec, f"{statistic} > 0")[0].interval


def exact(hits, rows, alpha=0.05):
    return tuple(stats.binomtest(hits, rows).proportion_ci(1 - 2 * alpha))


def mean_end(rows, worst, quantile):
    padded = np.append(rows, worst)
    n = len(padded)
    variance, third = padded.var() / (n + 1), 2 * stats.moment(padded, 3) / ((n + 1) * (n + 2))
    return stats.pearson3.ppf(quantile, third / variance**1.5, padded.mean(), math.sqrt(variance))


def mean_ends(rows, low, high):
    return mean_end(rows, low, 0.05), mean_end(rows, high, 0.95)


def groups(*counts):
    return sample(["g", "ok"], {f"g{nth}": {"yes": k, "no": n - k} for nth, (k, n) in enumerate(counts)})


CONFUSION = sample(["label", "prediction"], {"yes": {"yes": 129, "no": 11}, "no": {"yes": 30, "no": 330}})


@pytest.mark.parametrize(("hits", "rows"), [(0, 10), (5, 5), (93, 100), (3, 10**9)])
@pytest.mark.parametrize("level", [0.6, 0.95, 0.999999])
def test_a_proportion_has_clopper_pearson_bounds(hits, rows, level):
    spec = sample(["ok"], {"yes": hits, "no": rows - hits}, confidence=level)
    (result,) = results(spec, "P(ok) >= 0.92")
    low = stats.beta.ppf(1 - level, hits, rows - hits + 1) if hits else 0
    high = stats.beta.ppf(level, hits + 1, rows - hits) if hits < rows else 1
    assert result.interval == pytest.approx((low, high), rel=1e-7)
    assert (result.method, result.confidence) == ("Clopper-Pearson", level)


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [
        ("recall", exact(129, 140)),
        ("precision", exact(129, 159)),
        ("fpr", exact(30, 360)),
        ("accuracy", exact(459, 500)),
        ("f1", [2 * end / (1 + end) for end in exact(129, 170)]),
        ("information(label)", [-math.log2(end) for end in exact(140, 500)[::-1]]),
    ],
)
def test_what_follows_from_one_proportion(statistic, expected):
    assert interval(CONFUSION, statistic) == pytest.approx(expected)


def test_balanced_accuracy_combines_the_margins_of_both_classes():
    values, ends = np.array([129 / 140, 330 / 360]), np.array([exact(129, 140), exact(330, 360)])
    below, above = np.hypot(*(ends - values[:, None]))
    expected = values.mean() - below / 2, values.mean() + above / 2
    assert interval(CONFUSION, "balanced_accuracy") == pytest.approx(expected)


@pytest.mark.parametrize(("statistic", "scale"), [("gap", np.array), ("ratio", np.log)])
def test_gap_and_ratio_combine_the_margins_of_the_widest_pair(statistic, scale):
    top, bottom = scale(0.9), scale(0.6)
    most = top - bottom + np.hypot(scale(exact(180, 200)[1]) - top, bottom - scale(exact(60, 100)[0]))
    far = scale(exact(180, 200, 0.05 / 6)[0]), scale(exact(60, 100, 0.05 / 6)[1])
    least = top - bottom - np.hypot(top - far[0], far[1] - bottom)
    expected = (least, most) if statistic == "gap" else np.exp([-most, -least])
    found = interval(groups((180, 200), (60, 100), (75, 100)), f"{statistic}(P(ok) by g)")
    assert found == pytest.approx(expected)


def test_a_ratio_with_a_count_of_zero_takes_the_ends_themselves():
    high = exact(0, 100, 0.025)[1] / exact(50, 100, 0.025)[0]
    assert interval(groups((0, 100), (50, 100)), "ratio(P(ok) by g)") == pytest.approx((0, high))


@pytest.mark.parametrize("kind", [min, max])
def test_the_groups_of_min_and_max_share_the_risk(kind):
    ends = zip(exact(9, 10, 0.025), exact(800, 1000, 0.025), strict=True)
    found = interval(groups((9, 10), (800, 1000)), f"{kind.__name__}(P(ok) by g)")
    assert found == pytest.approx(list(map(kind, ends)))


def test_a_gap_of_anything_else_is_arithmetic_on_shared_bounds():
    (low, _), (_, high) = exact(60, 100, 0.05 / 4), exact(180, 200, 0.05 / 4)
    assert interval(groups((180, 200), (60, 100)), "gap(2 * P(ok) by g)")[1] == pytest.approx(
        2 * (high - low)
    )


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        pytest.param("2 * P(ok)", 2 * exact(60, 100, 0.05 / 2)[0], id="one bound"),
        pytest.param("min(P(ok), 2 - P(ok))", exact(60, 100, 0.05 / 4)[0], id="both ends"),
        pytest.param("max(P(ok), 1 - P(ok))", exact(60, 100, 0.05 / 4)[0], id="either end"),
        pytest.param(
            "P(ok) + whole(P(ok))",
            exact(60, 100, 0.05 / 4)[0] + exact(240, 300, 0.05 / 4)[0],
            id="two estimates",
        ),
    ],
)
def test_the_groups_of_a_minimum_share_the_risk_among_all_the_bounds_of_their_term(term, expected):
    assert interval(groups((180, 200), (60, 100)), f"min({term} by g)")[0] == pytest.approx(expected)


def test_a_minimum_of_no_groups_is_inconclusive():
    claim = {"require": "min(P(ok) by g) >= 0.1", "skip_groups_below": 500}
    assert results(groups((180, 200), (60, 100)), claim)[0].verdict == "inconclusive"


def test_a_gap_over_an_interval_is_arithmetic_on_shared_bounds():
    spec = sample(["g", "x"], {"a": {0: 20, 3: 180}, "b": {0: 40, 3: 60}})
    spec["possibilities"] = {"dial": {"between": [1, 2]}}
    (result,) = results(spec, "gap(P(x >= dial) by g) <= 0.9")
    assert result.interval[1] == pytest.approx(exact(180, 200, 0.05 / 4)[1] - exact(60, 100, 0.05 / 4)[0])


def test_a_gap_with_unknown_cells_is_arithmetic_on_shared_bounds(tmp_path):
    rows = "a,yes\n" * 180 + "a,no\n" * 10 + "a,\n" * 10 + "b,yes\n" * 60 + "b,no\n" * 40
    (path := tmp_path / "rows.csv").write_text("g,ok\n" + rows)
    spec = {"distributions": {"s": {"data": str(path), "confidence": "95%", "missing": "unknown"}}}
    most = exact(190, 200, 0.05 / 4)[1] - exact(60, 100, 0.05 / 4)[0]
    found = results(spec, *(f"gap(P(ok) by g) <= {most + step}" for step in (1e-6, -1e-6)))
    assert [each.verdict for each in found] == ["pass", "inconclusive"]


@pytest.mark.parametrize("claim", ["gap(P(ok) by g) <= 0.9", "min(P(ok) by g) >= 0.1"])
def test_a_declared_group_with_no_rows_is_not_passed_over(claim):
    spec = sample({"g": ["a", "b", "c"], "ok": ["yes", "no"]}, [["a", "yes", 90], ["b", "yes", 90]])
    assert results(spec, claim)[0].verdict == "inconclusive"


def test_a_ratio_of_means_that_may_be_negative_has_no_bounds():
    spec = sample(["g", "x"], {"a": {-10: 49, 10: 51}, "b": {-10: 10, 10: 90}})
    assert interval(spec, "ratio(E(x) by g)") == (0, 1)


def test_a_dependence_of_two_bits_is_not_within_one_and_a_half():
    spec = sample({"a": list("pqrs"), "b": list("pqrs")}, [[each, each, 500] for each in "pqrs"])
    assert results(spec, "independent(a; b) within 1.5 bits")[0].verdict == "fail"


@pytest.mark.parametrize(
    "counts", [{0: 198, 8000: 2}, {0: 30, 8000: 0}, {5: 3, 20: 40, 25: 90}, {0: 50, 10: 49}]
)
def test_a_mean_gets_a_row_at_the_worst_declared_value(counts):
    rows = np.repeat(list(counts), list(counts.values()))
    low, high = interval(sample(["x"], counts), "E(x)")
    assert high == pytest.approx(mean_end(rows, max(counts), 0.95))
    assert low == pytest.approx(max(mean_end(rows, min(counts), 0.05), 0) if rows.any() else 0)


@pytest.mark.parametrize(
    ("statistic", "term"),
    [
        ("accuracy", lambda label, new: new == label),
        ("recall", lambda label, new: new[label == 1]),
    ],
)
def test_two_models_on_the_same_rows_are_compared_row_by_row(statistic, term):
    generator = np.random.default_rng(0)
    label = generator.integers(2, size=400)
    new = label ^ (generator.random(400) < 0.2)
    old = np.where(generator.random(400) < 0.1, 1 - label, new)
    spec = listed(["label", "prediction", "old"], label, new, old)
    rival = f"{statistic}(prediction = old)"
    spec["values"] = {"champion": rival}
    expected = mean_ends(1.0 * term(label, new) - term(label, old), -1, 1)
    assert interval(spec, f"{statistic} - {rival}") == pytest.approx(expected)
    forms = [
        f"{statistic} >= {rival} + {{}}",
        f"{rival} + {{}} <= {statistic}",
        f"{statistic} - {{}} >= champion",
    ]
    for offset, verdict in ((expected[0] - 1e-6, "pass"), (expected[0] + 1e-6, "inconclusive")):
        found = results(spec, *(form.format(offset) for form in forms))
        assert {(each.verdict, each.method) for each in found} == {
            (verdict, "paired differences (approximate)")
        }


def test_rmse_has_the_roots_of_the_bounds_on_the_mean_squared_error():
    label, prediction = np.random.default_rng(2).integers(4, size=(2, 80)) / 4
    expected = np.sqrt(mean_ends((label - prediction) ** 2, 0, 0.75**2))
    assert interval(listed(["label", "prediction"], label, prediction), "rmse") == pytest.approx(expected)


def test_statistics_of_different_rows_are_not_paired():
    (a, b), (c, d) = exact(129, 140, 0.025), exact(129, 159, 0.025)
    assert interval(CONFUSION, "recall - precision") == pytest.approx((a - d, b - c))


def test_auc_combines_mean_bounds_on_the_placements_of_both_classes():
    generator = np.random.default_rng(1)
    label = generator.integers(2, size=150)
    score = np.round(generator.normal(label), 1)
    wins = (np.sign(score[label == 1, None] - score[label == 0]) + 1) / 2
    below, above = np.hypot(*(np.array(mean_ends(wins.mean(axis), 0, 1)) - wins.mean() for axis in (0, 1)))
    found = interval(listed(["label", "score"], label, score), "auc")
    assert found == pytest.approx((wins.mean() - below, wins.mean() + above))


@pytest.mark.parametrize(("statistic", "level"), [("median(x)", 0.5), ("quantile(x, 0.9)", 0.9)])
def test_a_quantile_lies_between_order_statistics(statistic, level):
    rows = np.arange(1, 121) ** 2
    expected = stats.quantile_test(rows, p=level).confidence_interval(0.9)
    assert interval(listed(["x"], rows), statistic) == tuple(expected)


@pytest.mark.parametrize(
    ("counts", "level", "cutoff"),
    [({0: 89, 1: 11}, 0.9, 0), ({0: 60, 5: 28, 6: 12}, 0.9, 5), ({-1000: 0, 1: 50, 2: 50}, 0, -1000)],
    ids=["the tail is one value", "three values", "the tail is all"],
)
def test_cvar_is_bounded_below_at_a_lower_quantile_than_the_rows_have(counts, level, cutoff):
    excess = np.maximum(np.repeat(list(counts), list(counts.values())) - cutoff, 0)
    low, _ = interval(sample(["x"], counts), f"cvar(x, {level})")
    assert low == pytest.approx(cutoff + mean_end(excess, 0, 0.05) / (1 - level))


@pytest.mark.parametrize("level", [0.99, 0.999])
def test_an_outlier_does_not_cut_short_the_other_tail_of_a_mean(level):
    weights = np.random.default_rng(0).dirichlet([1, 78, 1 + 1], 200_000)
    _, high = interval(sample(["x"], {0: 1, 8: 78, 10: 1}, confidence=level), "E(x)")
    assert high == pytest.approx(np.quantile(weights @ [0, 8, 10], level), abs=0.02)


def test_cvar_has_no_lower_bound_where_its_quantile_has_none(tmp_path):
    (path := tmp_path / "rows.csv").write_text("x\n" + "1.5\n2.5\n" * 50)
    spec = {"distributions": {"s": {"data": str(path), "confidence": "95%"}}}
    found = results(spec, "cvar(x, 1%) >= -1000", "cvar(x, 10%) >= 1.5")
    assert [each.verdict for each in found] == ["inconclusive", "pass"]


def test_rounding_does_not_decide_a_quantile_that_ties_with_its_limit():
    spec = sample(["x"], {"0.1": 48, "0.3": 48, "0.7": 4})
    found = results(spec, "median(x) <= 0.3", "median(x) <= 0.1 + 0.2", "median(x) < 0.1 + 0.2")
    assert [each.verdict for each in found] == ["pass", "pass", "inconclusive"]


@pytest.mark.parametrize("statistic", ["I(g; ok)", "H(ok)", "H(ok | g)"])
def test_information_on_many_rows_agrees_with_the_delta_method(statistic):
    counts = np.array([[40_000, 10_000], [20_000, 30_000]])
    p = counts / counts.sum()
    by_group, by_outcome = p.sum(1, keepdims=True), p.sum(0, keepdims=True)
    ratios = {"I(g; ok)": p / by_group / by_outcome, "H(ok)": 1 / by_outcome, "H(ok | g)": by_group / p}
    bits = np.log2(ratios[statistic])
    value = np.sum(p * bits)
    margin = stats.norm.ppf(0.95) * math.sqrt(np.sum(p * (bits - value) ** 2) / counts.sum())
    found = interval(groups(*((int(row[0]), int(row.sum())) for row in counts)), statistic)
    assert found == pytest.approx((value - margin, value + margin), abs=0.05 * margin + 2e-4)


def test_draws_are_seeded_and_leave_the_global_generator_alone():
    spec, state = groups((50, 100), (50, 100)), np.random.get_state()[1].copy()
    expected = pytest.approx((0, stats.chi2.ppf(0.95, 1) / (2 * 200 * math.log(2))), rel=0.1)
    assert interval(spec, "I(g; ok)") == interval(spec, "I(g; ok)") == expected
    assert (np.random.get_state()[1] == state).all()


def test_exact_independence_is_only_ever_refuted():
    spec = groups((60, 100), (45, 100))
    g = stats.chi2_contingency([[60, 40], [45, 55]], correction=False, lambda_=0).pvalue
    assert 0.025 < g < 0.04
    found = results(
        spec,
        "independent(g; ok)",
        "not independent(g; ok)",
        "not independent(g; ok) and P(ok) > 0.1",
        "not independent(g; ok) or P(ok) > 0.9",  # an `or` shares the risk, and an `and` need not
        {"require": "independent(g; ok)", "confidence": "99%"},
    )
    assert [each.verdict for each in found] == ["fail", "pass", "pass", "inconclusive", "inconclusive"]


@pytest.mark.parametrize("claim", ["independent(a; b)", "iid(a, b)", "factorizes(apart)"])
def test_a_perfect_fit_proves_nothing(claim):
    spec = sample(["a", "b"], {a: {"x": 10**6, "y": 10**6} for a in "xy"})
    spec["distributions"]["apart"] = {"graph": ["a", "b"]}
    assert [each.verdict for each in results(spec, f"s.{claim}", f"not s.{claim}")] == ["inconclusive"] * 2
