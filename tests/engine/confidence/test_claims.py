"""What confidence does to whole claims: how they share the risk, what is refused, and what is said."""

import pytest
from scipy import stats

from tests.support import results

COUNTS = """
    possibilities:
      cut: [1, 2, 3]
      dial: {between: [1, 3]}
      floor: {between: [0.5, 0.7]}
    values: {rate: s.P(x >= 1)}
    under: s
    distributions:
      s: {variables: [x], counts: {0: 20, 1: 0, 2: 0, 3: 80}, confidence: 95%}
      plain: {variables: [y], counts: {yes: 1, no: 1}}
      model: {variables: [up], pmf: {yes: rate, no: rest}}
      flat: {variables: [v], law: "uniform(low = 0, high = 1)"}
"""


def lower(shares, hits=80, rows=100):
    return stats.beta.ppf(0.05 / shares, hits, rows - hits + 1)


def upper(shares, hits=80, rows=100):
    return stats.beta.isf(0.05 / shares, hits + 1, rows - hits)


def verdicts(spec, *claims):
    return [each.verdict for each in results(spec, *claims)]


@pytest.fixture
def losses(tmp_path):
    path = tmp_path / "losses.csv"
    rows = (f"{20 * (n % 2)},{n % 2},{'yes' if n % 2 else 'no'},{n / 7},{'abc'[n % 3]}" for n in range(300))
    path.write_text("\n".join(["loss,fee,late,amount,kind", *rows]))
    return lambda **keys: {"distributions": {"s": {"data": str(path), "confidence": "95%", **keys}}}


@pytest.mark.parametrize(
    ("claim", "shares"),
    [
        ("P(x = 3) >= {}", 1),
        ("not P(x = 3) < {}", 1),
        ("{} <= P(x = 3) <= 0.99", 1),
        ("abs(P(x = 3) - 0.9) <= 0.9 - {}", 1),
        ("1 - P(x = 3) <= 1 - {}", 1),
        ("P(x = 3) >= {} and count >= 100 and plain.P(y) <= 0.5", 1),
        ("rate >= {}", 1),
        ("P(x >= cut) >= {}", 1),
        ("P(x = 3) >= {} and P(x = 0) <= 0.9", 1),
        ("P(x = 3) >= {} or P(x = 0) >= 0.9", 2),
        ("P(x = 3) >= {} or P(x = 3) <= 0.1", 2),
        ("P(x = 3) != {}", 2),
        ("P(x = 3) != {} and P(x = 3) <= 0.99", 2),
        ("{} <= P(x = 3) <= 0.99 or 0.1 <= P(x = 3) <= 0.2", 2),
        ("max(P(x = 3), 1 - P(x = 3)) >= {}", 2),
        ("P(x = 3) >= {} or 2 * P(x = 3) <= 0.2", 2),
        ("P(x = 3) >= {} or -2 * P(x = 3) >= -0.2", 2),
        ("P(x = 3) >= {} or P(x = 3) * (count - 200) >= -10", 2),
        ("P(x = 3) >= {} or P(x = 3)^-1 >= 9", 2),
        ("lowest(min(P(x = 3), 2 - P(x = 3)) + 0 * cut) >= {}", 1),
        ("highest(min(P(x = 3), 2 - P(x = 3)) + 0 * cut) >= {}", 2),
        ("possible(cut >= 1 | P(x = 3) >= {})", 2),
        ("model.P(up) >= {}", 2),
        ("highest(P(x >= cut)) >= {}", 3),
        ("lowest(P(x >= cut)) >= {}", 3),
        ("possible(P(x >= cut) >= {})", 3),
        ("cardinality(cut | P(x >= cut) >= {}) >= 1", 3),
        ("possible(P(x = 3) >= {} + (cut - 1) / 100)", 1),
        ("cardinality(cut | P(x = 3) < {} or P(x = 3) > 1 - cut / 100) <= 0", 2),
        ("lowest(max(-P(x = 3), P(x = 3) - 2) + 0 * cut) <= -{}", 2),
        ("P(x = 3) >= {} or highest(P(x >= dial)) >= 0.99", 1),
        ("not (P(x = 3) < {} or P(x = 0) > 0.9)", 1),
        ("not (P(x = 3) < {} and P(x = 0) < 0.9)", 2),
        ("{} != P(x = 3)", 2),
        ("P(x = 3) - max(P(x = 3) - 0.99, 0) >= {}", 2),
        ("2 * P(x = 3) - P(x = 3) - max(P(x = 3) - 0.99, 0) >= {}", 2),
        ("P(x = 3) / 2 >= {} / 2", 1),
        ("-2 * P(x = 3) <= -2 * {}", 1),
        ("0.5 * P(x = 3) >= 0.5 * {} or P(x = 3) <= 0.1", 2),
        ("P(x = 0) <= 1 - {} or P(x = 0) <= 0.01", 1),
        ("P(x = 3) * count >= 100 * {}", 1),
        ("P(x = 3) * count >= 100 * {} or P(x = 0) >= 0.9", 2),
        ("P(x = 3) / count >= {} / 100", 1),
        ("1 / P(x = 3) <= 1 / {} or P(x = 3) >= 0.99", 1),
        ("-count / P(x = 3) >= -100 / {}", 2),
        ("P(x = 3) / -count <= -{} / 100", 2),
        ("P(x = 3)^2 >= {}^2", 2),
        ("P(x = 3) - count >= {} - 100", 2),
        ("count - P(x = 3) <= 100 - {} or P(x = 0) >= 0.9", 4),
        ("flat.P(v < s.P(x = 3)) >= {}", 2),
        ("flat.P(v < min(s.P(x = 3), 2 - s.P(x = 0))) >= {}", 4),
    ],
)
def test_estimates_and_worlds_share_the_risk(claim, shares):
    found = verdicts(COUNTS, *(claim.format(lower(shares) + step) for step in (-1e-6, 1e-6)))
    assert found == ["pass", "inconclusive"]


@pytest.mark.parametrize(
    ("claim", "given", "limit"),
    [
        ("highest(P(x = 3)) >= {}", "x >= cut - 4", lower(3)),
        ("flat.min(v) >= {}", "v > rate", lower(2)),
        ("min(highest(P(x = 3)) by x >= 0) >= {}", "x >= cut - 4", lower(3)),
    ],
)
def test_what_a_condition_reads_shares_the_risk(claim, given, limit):
    claims = ({"require": claim.format(limit + step), "given": given} for step in (-1e-6, 1e-6))
    assert verdicts(COUNTS, *claims) == ["pass", "inconclusive"]


def test_a_named_conjunction_passes_at_the_whole_risk():
    spec = COUNTS.replace(
        "values: {", f'values: {{both: "P(x = 3) >= {lower(1) - 1e-6} and P(x = 0) <= 0.9", '
    )
    assert verdicts(spec, "both") == ["pass"]


def test_a_band_fails_on_one_bound():
    claims = (f"{upper(1) + step} <= P(x = 3) <= 0.99" for step in (-1e-6, 1e-6))
    assert verdicts(COUNTS, *claims) == ["inconclusive", "fail"]


def test_each_sample_keeps_its_level_and_all_take_the_most_looks():
    spec = COUNTS.replace("no: 1}}", "no: 1}, confidence: 99%, looks: 4}")
    claims = (f"P(x = 3) >= {lower(4) + step} and plain.P(y) >= 1e-9" for step in (-1e-6, 1e-6))
    assert verdicts(spec, *claims) == ["pass", "inconclusive"]


def test_absolute_values_nested_forty_deep_still_need_two_bounds():
    claim = "abs(" * 40 + "P(x = 3)" + ")" * 40 + " >= {}"
    found = verdicts(COUNTS, *(claim.format(lower(2) + step) for step in (-1e-6, 1e-6)))
    assert found == ["pass", "inconclusive"]


def test_groups_by_a_chain_of_forty_defines_have_the_bounds_of_their_plain_form(losses):
    chain = {"d0": "amount"} | {f"d{n + 1}": f"abs(d{n} + 1)" for n in range(40)}
    claims = (f"gap(P(late) by {each}) <= 0.5" for each in ("d40 > 60.01", "amount > 20.01"))
    chained, plain = results(losses(define=chain, cluster="amount"), *claims)
    assert chained.interval == pytest.approx(plain.interval)


def test_each_group_is_about_its_own_population():
    claims = [{"require": "P(x = 0) <= 0.01", "for_each": "x > 1"}]
    assert verdicts(COUNTS, *claims) == ["fail", "inconclusive"]


def test_a_pass_is_not_shared_among_the_worlds_of_an_interval():
    assert verdicts(COUNTS, f"P(x >= dial) >= {lower(1) - 1e-6}") == ["pass"]


@pytest.mark.parametrize(
    ("claim", "limit"),
    [("P(abs(x - dial) > 0.05) >= {}", lower(1)), ("-P(abs(x - dial) <= 0.05) >= {}", -upper(1, 20))],
)
def test_the_worst_count_may_lie_inside_an_interval(claim, limit):
    spec = COUNTS.replace("2: 0, 3: 80", "2: 20, 3: 60").replace("[1, 3]}", "[1, 2.5]}")
    assert verdicts(spec, *(claim.format(limit + step) for step in (-1e-6, 1e-6))) == ["pass", "inconclusive"]


def test_a_failure_must_stand_out_among_all_the_worlds():
    near, far = results(COUNTS, *(f"P(x >= cut) >= {upper(3) + step}" for step in (-1e-6, 1e-6)))
    assert (near.verdict, far.verdict) == ("inconclusive", "fail")
    assert "by chance" in near.explanation
    assert far.interval == pytest.approx((lower(3), upper(3)))


@pytest.mark.parametrize("end", [1, 3])
def test_each_end_of_an_interval_can_fail_a_claim_at_a_quarter_of_the_risk(end):
    claims = (f"P(x >= dial) >= {upper(4) + step} - abs(dial - {end})" for step in (-1e-6, 1e-6))
    assert verdicts(COUNTS, *claims) == ["inconclusive", "fail"]


def test_the_inside_of_an_interval_fails_a_claim_only_on_overwhelming_evidence():
    claims = (f"P(x >= dial) >= {upper(2**65) + step} - abs(dial - 2)" for step in (-1e-6, 1e-6))
    assert verdicts(COUNTS, *claims) == ["inconclusive", "fail"]


def test_an_unknown_in_the_limit_alone_takes_no_share():
    claims = (f"P(x = 3) >= floor + {end - 0.7}" for end in (lower(1) - 1e-4, upper(1) + 1e-4))
    assert verdicts(COUNTS, *claims) == ["pass", "fail"]


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("theil(x) <= 100", "no method"),
        ("gini_impurity(x) <= 0.7", "no method"),
        ("P(x > E(x)) <= 0.999", "another estimate"),
        ("count(x > rate) >= 1", "another estimate"),
        ({"require": "P(x = 3) >= 0.1", "given": "x > rate"}, "another estimate"),
        ("TV(x = 3 || model.up) <= 0.9", "another estimate"),
        ("gap(flat.E(v) by v > rate) <= 0.9", "another estimate"),
        ({"require": "gap(flat.E(v) by v > 0.5) <= 0.9", "given": "v < rate"}, "another estimate"),
        ("highest(P(x >= dial)) >= 0.1", "interval"),
        ("highest(lowest(P(x >= dial + 0 * cut), over = cut)) >= 0.1", "interval"),
        ("median(x * dial) <= 100", "interval"),
        ("not possible(x = 1)", "not seen"),
    ],
)
def test_what_has_no_method_never_passes_on_the_rows(claim, reason):
    (result,) = results(COUNTS, claim)
    assert (result.verdict, result.interval, result.rows_needed) == ("inconclusive", None, None)
    assert reason in result.explanation


def test_facts_about_the_rows_have_no_interval():
    for result in results(
        COUNTS, "99 <= count <= 100", "count(x = 1) = 0", "possible(x = 0)", "cardinality(x) = 4"
    ):
        assert (result.verdict, result.interval, result.method) == ("pass", None, "exact")


@pytest.mark.parametrize(
    ("claim", "variables", "verdict"),
    [
        ("E(loss) <= 500", {}, "inconclusive"),
        ("E(fee) <= 500", {}, "inconclusive"),
        ("E(amount) <= 500", {}, "inconclusive"),
        ("E(if(late, amount, 0)) <= 500", {}, "inconclusive"),
        ("E(loss) <= 500", {"loss": {"between": [0, 8000]}}, "pass"),
        ("E(loss) <= 30", {"loss": {"between": [0, 8000]}}, "inconclusive"),
        ("E(loss) <= 30", {"loss": [0, 20]}, "pass"),
        ("E(fee) <= 30", {"fee": {"between": [0, 8000]}}, "inconclusive"),
        ("E(loss) <= 30", {"loss": {"between": [0, 1e200]}}, "inconclusive"),
        ("E(abs(amount)) <= 500", {}, "inconclusive"),
        ("E(abs(amount)) >= 1", {}, "pass"),
        ("E(late) <= 0.6", {}, "pass"),
        ("E(kind in {a, b}) <= 0.8", {}, "pass"),
        ("E(if(fee, 100, 0)) <= 60", {}, "pass"),
        ("E(min(abs(amount), 50)) <= 30", {}, "pass"),
        ("E(amount | 0 <= amount <= 50) <= 30", {}, "pass"),
        ("E(1 / (amount - 1.01)) <= 500", {"amount": {"between": [0, 50]}}, "inconclusive"),
        ("max(amount) <= 500", {}, "inconclusive"),
        ("max(amount) <= 10", {}, "fail"),
        ("quantile(amount, 0.999) <= 500", {}, "inconclusive"),
        ("H(kind) <= 5", {}, "inconclusive"),
        ("H(kind) <= 1.7", {"kind": ["a", "b", "c"]}, "pass"),
        ("cardinality(kind) <= 3", {}, "inconclusive"),
    ],
)
def test_a_range_never_comes_from_the_rows(losses, claim, variables, verdict):
    assert verdicts(losses(**{"variables": variables} if variables else {}), claim) == [verdict]


def test_a_mean_without_a_range_says_what_to_declare(losses):
    (result,) = results(losses(), "E(if(fee, loss, 0)) <= 500")
    assert result.method == "none"
    assert "loss: {between: [low, high]}" in result.explanation


def test_the_latest_date_seen_is_not_the_latest_there_can_be(tmp_path):
    (path := tmp_path / "rows.csv").write_text("day\n2026-01-01\n2026-01-02\n")
    spec = {"distributions": {"s": {"data": str(path), "confidence": "95%"}}}
    assert verdicts(spec, "max(day) <= 2026-06-01", "max(day) <= 2026-01-01") == ["inconclusive", "fail"]


def test_models_that_drop_different_rows_are_not_paired(tmp_path):
    (path := tmp_path / "rows.csv").write_text("label,prediction,old\n" + "1,1,1\n0,1,1\n1,1,\n" * 50)
    spec = {"distributions": {"s": {"data": str(path), "confidence": "95%", "missing": "drop"}}}
    (result,) = results(spec, "accuracy - accuracy(prediction = old) >= 0")
    assert result.interval[0] == pytest.approx(lower(2, 100, 150) - upper(2, 50, 100))


def test_missing_cells_take_the_bound_of_their_worst_filling(tmp_path):
    (path := tmp_path / "rows.csv").write_text("id,ok\n" + "a,yes\n" * 80 + "a,no\n" * 10 + "a,\n" * 10)
    spec = {"distributions": {"s": {"data": str(path), "confidence": "95%", "missing": "unknown"}}}
    limits = lower(1) - 1e-6, lower(1) + 1e-6, upper(1) + 1e-6
    assert verdicts(spec, *(f"P(ok) >= {limit}" for limit in limits)) == ["pass", "inconclusive", "fail"]


@pytest.mark.parametrize(("hits", "rows", "limit"), [(5, 5, 0.92), (129, 140, 0.9), (90, 100, 0.92)])
def test_the_rows_needed_are_the_fewest_that_settle_it(hits, rows, limit):
    spec = {"distributions": {"s": {"variables": ["ok"], "counts": {"yes": hits, "no": rows - hits}}}}
    (result,) = results(spec, {"require": f"P(ok) >= {limit}", "confidence": "95%"})

    def settles(count):
        found = count * hits / rows
        return lower(1, found, count) >= limit or (found < count and upper(1, found, count) < limit)

    needed = result.rows_needed
    assert settles(needed) and not settles(needed - (10 if needed > 100 else 1))
    assert f"about {needed} rows give an even chance of settling it" in result.reasons


@pytest.mark.parametrize(
    ("claim", "headline"),
    [
        ("P(x = 3) >= 0.75", "0.8 (80 of 100), at least 0.723 at 95%"),
        ("P(x = 3) >= 92%", "80% (80 of 100), at most 86.3% at 95%"),
        ("0.5 <= P(x = 3) <= 0.9", "0.8 (80 of 100), between 0.723 and 0.863 at 95%"),
        ("E(x) <= 2.9", "2.4, at most 2.59 at 95% (approximate)"),
    ],
)
def test_the_headline_gives_the_end_that_matters(claim, headline):
    assert results(COUNTS, claim)[0].headline == headline


def test_a_value_on_its_limit_is_settled_by_no_number_of_rows():
    assert results(COUNTS, "P(x = 3) >= 0.8")[0].rows_needed is None


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("median(x) <= 0.7 - 0.4", "pass"),
        ("0.7 - 0.4 >= median(x)", "pass"),
        ("median(x) >= 0.8 - 0.7", "pass"),
        ("median(x) > 0.7 - 0.4", "fail"),
        ("median(x) <= 0.2999999", "inconclusive"),
    ],
)
def test_a_limit_within_rounding_of_a_bound_is_judged_as_on_it(claim, verdict):
    spec = {
        "distributions": {
            "s": {"variables": ["x"], "counts": {0.1: 45, 0.2: 10, 0.3: 45}, "confidence": "95%"}
        }
    }
    # The 42nd and 59th of 100 rows bound the median, and each difference falls just inside them.
    assert 0.1 < 0.8 - 0.7 < 0.7 - 0.4 < 0.3
    assert verdicts(spec, claim) == [verdict]
