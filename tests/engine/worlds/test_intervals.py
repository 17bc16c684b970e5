"""Claims over intervals, against closed forms."""

import math

import pytest
from pytest import approx

from safetyspec.engine.worlds import search
from tests.support import check, errors, results

SPEC = """
    possibilities:
      p: {between: [0.3, 0.7]}
      q: {between: [0, 1]}
      fixed: {between: [0.25, 0.25]}
      cutoff: {between: [0.1, 0.9]}
      loss: {between: [500, 2000]}
      size: [1, 2, 3]
      economy: {scenarios: {boom: {lift: 0.1}, bust: {lift: -0.2}}}
    distributions:
      coin: {pmf: {heads: p, tails: rest}}
      edge: {pmf: {hit: q, miss: rest}}
      still: {pmf: {up: fixed, down: rest}}
      shifted: {pmf: {good: p + economy.lift, bad: rest}}
      pair:
        variables: [a, b]
        pmf:
          a1: {b1: p * q, b2: p * (1 - q)}
          a2: {b1: (1 - p) * q, b2: (1 - p) * (1 - q)}
      scored:
        variables: {score: [0.2, 0.35, 0.6, 0.8], label: [no, yes]}
        counts: [[0.2, no, 30], [0.2, yes, 5], [0.35, no, 10], [0.35, yes, 15],
                 [0.6, no, 12], [0.6, yes, 3], [0.8, no, 1], [0.8, yes, 24]]
        prediction: score >= cutoff
      chain:
        network:
          x: {pmf: {yes: p, no: rest}}
          y: {parents: [x], pmf: {yes: {yes: q, no: rest}, no: {yes: 0.5, no: 0.5}}}
          z: {parents: [y], pmf: {yes: {yes: p, no: rest}, no: {yes: 0.1, no: 0.9}}}
      amount: {variables: {paid: [0.1, 0.3]}, pmf: {0.1: p, 0.3: rest}}
      wait:
        law: exponential(rate = p)
"""
ENTROPY = -(0.3 * math.log2(0.3) + 0.7 * math.log2(0.7))

# The claim, its verdict, and whatever else the result must have.
CASES = [
    ("P(heads) <= 0.7", "pass", {"value": 0.7, "range": (0.3, 0.7), "world": {"p": 0.7}}),
    ("P(heads) < 0.7", "fail", {"world": {"p": 0.7}}),
    ("P(heads) <= 0.6999999999999", "fail", {"world": {"p": 0.7}}),
    ("0.3 <= P(heads) <= 0.7", "pass", {}),
    ("P(heads) != 0.456789", "fail", {"world": {"p": 0.456789}}),
    ("P(heads) != 1 / 3", "fail", {}),
    ("P(heads) + P(tails) = 1", "pass", {}),
    ("P(heads) = p", "pass", {}),
    ("P(heads) <= 0.5 or P(heads) >= 0.5", "pass", {}),
    ("P(heads) < 0.5 or P(heads) > 0.5", "fail", {"world": {"p": 0.5}}),
    ("0 * p >= 0 and p > 0.3", "fail", {"world": {"p": 0.3}}),
    ("H(coin) <= 1", "pass", {"value": 1, "range": (ENTROPY, 1)}),
    ("H(coin) < 1", "fail", {"world": {"p": 0.5}}),
    ("H(edge) <= 1", "pass", {"range": (0, 1)}),
    ("H(edge) > 0", "fail", {"value": 0}),
    ("p * (2 / 3 - p) <= 1 / 9", "pass", {"value": 1 / 9}),
    ("P(up) = 0.25", "pass", {"range": (0.25, 0.25), "world": {"fixed": 0.25}}),
    ("P(good) >= 0.1", "pass", {"world": {"p": 0.3, "economy": "bust"}, "range": (0.1, 0.8)}),
    ("size * P(heads) <= 2", "fail", {"world": {"p": 0.7, "size": 3}}),
    ("P(a1, b1) <= 0.7", "pass", {"range": (0, 0.7)}),
    ("P(a1 | b1) <= 0.8", "inconclusive", {"value": None}),
    ("P(a1 | b1) <= 0.6", "fail", {"value": 0.7}),
    ("sqrt(p - 0.3) >= 0", "pass", {}),
    ("sqrt(p - 0.31) >= 0", "inconclusive", {}),
    ("abs((p - 0.437) / (p - 0.437)) >= 0", "inconclusive", {"world": approx({"p": 0.437}, rel=1e-14)}),
    ("KL(edge.edge = hit || coin.coin = heads) <= 1.74", "pass", {"value": -math.log2(0.3)}),
    ("accuracy >= 0.47", "pass", {"range": (0.47, 0.76)}),
    ("accuracy > 0.47", "fail", {"value": 0.47}),
    ("highest(accuracy) = 0.76", "pass", {}),
    ("P(score >= cutoff) + P(score <= cutoff) <= 1.3", "fail", {"value": 1.35, "world": {"cutoff": 0.2}}),
    ("precision >= 0.4", "inconclusive", {}),
    ("count(score >= cutoff) <= 100", "pass", {"range": (0, 100)}),
    ("independent(x; z | y)", "pass", {}),
    ("independent(x; y)", "fail", {}),
    ("not independent(x; y)", "fail", {}),
    ("gap(P(y) by x) <= 0.5", "pass", {"range": (0, 0.5)}),
    ("median(paid) <= 0.3", "pass", {"range": (0.1, 0.3)}),
    ("var(paid) <= 0.01", "pass", {"range": (0.0084, 0.01)}),
    ("cvar(paid, 50%) >= 0.22", "pass", {"range": (0.22, 0.3)}),
    ("cvar(paid, q) <= 0.3", "pass", {"value": 0.3}),
    ("quantile(wait, 90%) <= 8", "pass", {"range": (math.log(10) / 0.7, math.log(10) / 0.3)}),
    ("highest(P(heads)) <= 0.7", "pass", {"value": 0.7, "world": None}),
    ("highest(P(heads)) < 0.7", "fail", {}),
    ("highest(H(coin)) = 1", "pass", {}),
    ("lowest(P(heads) | H(coin) >= 1 - 1e-6) >= 0.499", "pass", {}),
    ("highest(p | p <= 0.45) = 0.45", "pass", {}),
    ("highest(p | p > 2) <= 1", "inconclusive", {}),
    ("lowest(P(a1 | b1)) >= 0.2", "inconclusive", {}),
    ("P(heads) >= highest(P(heads)) - 0.4", "pass", {}),
    ("possible(H(coin) >= 1)", "pass", {}),
    ("possible(H(coin) > 1)", "fail", {}),
    ("necessary(P(heads) >= 0.3 and P(tails) >= 0.3)", "pass", {}),
    ("possible(hit)", "pass", {}),
    ("necessary(hit)", "fail", {}),
    ("cardinality(p) = inf", "pass", {}),
    ("cardinality(fixed) = 1", "pass", {}),
    ("cardinality(p | P(heads) >= 0.699) = inf", "pass", {}),
    ("cardinality(p | P(heads) > 0.7) = 0", "pass", {}),
    ("cardinality(p | P(heads) >= 0.7) >= 1", "pass", {}),
    ("cardinality(p | P(heads) >= 0.7) >= 2", "inconclusive", {}),
    ("cardinality(size | size * p >= 1.4) = 2", "pass", {}),
]


@pytest.fixture(scope="module")
def found():
    claims = [claim for claim, *_ in CASES]
    return dict(zip(claims, results(SPEC, *claims), strict=True))


@pytest.mark.parametrize(("claim", "verdict", "fields"), CASES, ids=[claim for claim, *_ in CASES])
def test_a_claim_over_intervals(found, claim, verdict, fields):
    assert found[claim].verdict == verdict, found[claim].explanation
    for name, expected in fields.items():
        assert getattr(found[claim], name) == (expected if name == "world" else approx(expected, abs=1e-8))


@pytest.mark.parametrize(
    ("claim", "parts", "words"),
    [
        ("P(heads) <= 0.55", [(0.3, 0.55)], "holds for p up to 0.55"),
        ("0.4 <= P(heads) <= 0.65", [(0.4, 0.65)], "holds for p from 0.4 to 0.65"),
        ("p * (1 - p) <= 0.24", [(0.3, 0.4), (0.6, 0.7)], "holds for p up to 0.4 and from 0.6 up"),
        ("size * P(heads) <= 1.5", [(0.3, 0.5)], "can fail with size = 3"),
        ("P(heads) <= 0.2", [], "no part of the interval of p was found in which it holds"),
    ],
)
def test_a_failure_says_where_the_claim_holds(claim, parts, words):
    (result,) = results(SPEC, claim)
    assert result.evidence["holds_for"] == {"p": parts}
    assert words in result.reasons


def test_a_failure_says_which_unknown_matters_most():
    (result,) = results(SPEC, "p + q / 10 + size / 100 <= 0.5")
    assert result.evidence["influence"] == approx({"p": 0.4, "q": 0.1, "size": 0.02})
    assert any("p alone moves the value most" in reason for reason in result.reasons)


def test_a_failure_says_which_values_fail():
    (result,) = results(SPEC, "size + economy.lift <= 2")
    assert result.evidence["failing_values"] == {"size": [2, 3], "economy": ["boom", "bust"]}
    assert "fails in 3 of 6 worlds" in result.explanation


def test_out_of_budget_is_inconclusive(monkeypatch):
    monkeypatch.setattr(search, "PROOF", search.SearchBudget(20))
    (result,) = results(SPEC, "p * q ^ 2 + p * (1 - q ^ 2) <= p + 1e-12")
    assert result.verdict == "inconclusive"
    assert "ran out of budget" in result.explanation
    assert "the bounds proved are" in result.explanation


def test_each_group_has_its_own_worst_world():
    yes, no = results(SPEC, {"require": "P(y) <= 0.9", "for_each": "x"})
    assert (yes.group, yes.verdict, yes.world["q"]) == ({"x": "yes"}, "fail", 1)
    assert (no.verdict, no.range) == ("pass", approx((0.5, 0.5)))


def test_a_group_is_judged_only_where_it_occurs():
    found = results(SPEC, {"require": "P(label) >= 0.1", "for_each": "prediction"})
    assert [(each.verdict, each.range) for each in found] == [
        ("pass", approx((5 / 35, 0.47))),
        ("pass", approx((0.47, 0.96))),
    ]


def test_a_group_that_is_skipped_in_some_worlds_does_not_count_there():
    spec = """
        possibilities: {cutoff: {between: [1.5, 3]}}
        distributions:
          rows:
            variables: {x: [1, 2, 3], y: [no, yes]}
            counts: [[1, yes, 5], [2, yes, 20], [3, no, 30]]
    """
    (result,) = results(spec, {"require": "max(P(y) by x >= cutoff) >= 0.9", "skip_groups_below": 10})
    assert (result.verdict, result.value) == ("fail", approx(0.4))


def test_a_group_that_no_world_has_gets_no_result():
    spec = """
        possibilities: {cutoff: {between: [0.2, 0.3]}}
        distributions: {rows: {variables: {score: [0.2]}, counts: {0.2: 5}}}
    """
    found = results(spec, {"require": "count >= 1", "for_each": ["score >= cutoff", "score < cutoff"]})
    assert [sorted(each.group.values()) for each in found] == [["no", "yes"]] * 2


def test_a_declared_group_with_no_rows_is_judged_in_a_box_too():
    spec = """
        possibilities: {floor: {between: [0.2, 0.3]}}
        distributions: {rows: {variables: {g: [a, b], ok: [yes, no]}, counts: [[a, yes, 5]]}}
    """
    found = results(spec, {"require": "P(ok) >= floor", "for_each": "g"})
    assert [each.verdict for each in found] == ["pass", "inconclusive"]


def test_harms_are_summarised_at_their_worst():
    spec = """
        possibilities: {p: {between: [0.3, 0.7]}, loss: {between: [500, 2000]}}
        distributions: {coin: {pmf: {heads: p, tails: rest}}}
        harm_threshold: 1000
        harms: {flip: {when: heads, cost: loss * (1 - p)}}
        requirements: [risk <= 500, P(harm) < 0.5, P(harm) <= 0.45]
    """
    report = check(spec)
    (harm,) = report.harms
    assert (harm.is_harm, harm.probability, harm.risk) == (True, approx(0.7), approx(500))
    assert report.results[0].verdict == "pass"
    assert report.results[2].verdict == "fail"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("{a: 5 * q * (1 - q), b: rest}", "sum to 1.25, which leaves rest negative, when q = 0.5"),
        ("{a: q - 0.1, b: rest}", "a probability cannot be -0.1, when q = 0"),
        ("{a: q * q, b: 1 - q}", "sum to 0.75, not 1, when q = 0.5"),
        ("{a: q, b: 0.5 - q + 0.6}", "sum to 1.1, not 1"),
        ("{a: q / q, b: rest}", "when q = 0"),
    ],
)
def test_a_table_must_be_valid_in_every_world(cells, message):
    spec = f"""
        possibilities: {{q: {{between: [0, 1]}}}}
        distributions: {{x: {{pmf: {cells}}}}}
        requirements: [P(a) <= 1]
    """
    assert message in errors(check(spec))[0].message


def test_cells_over_a_common_denominator_sum_to_one_in_every_world():
    spec = """
        possibilities: {a: {between: [1, 2]}, b: {between: [1, 5]}}
        distributions: {x: {pmf: {up: a / (a + b), down: b / (a + b)}}}
    """
    assert results(spec, "P(up) <= 0.7")[0].range == approx((1 / 6, 2 / 3))


def test_an_interval_cannot_be_read_from_data(tmp_path):
    (path := tmp_path / "rows.csv").write_text("score\n0.1\n0.9\n")
    spec = {
        "possibilities": {"cutoff": {"between": [0.2, 0.8]}},
        "distributions": {"rows": {"data": str(path)}},
        "requirements": ["P(score >= cutoff) <= 0.9"],
    }
    assert [each.code for each in errors(check(spec))] == ["interval-in-data"]
    assert [each.verdict for each in results(spec, "P(score >= 0.5) <= cutoff + 0.3")] == ["pass"]


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("accuracy >= 0.38", "pass"),
        ("accuracy >= 0.45", "inconclusive"),
        ("accuracy >= 0.9", "fail"),
        ("P(label) >= p - 0.35", "pass"),
        ("P(label) >= p - 0.25", "inconclusive"),
    ],
)
def test_intervals_go_with_confidence(claim, verdict):
    (result,) = results(SPEC, {"require": claim, "confidence": "95%"})
    assert result.verdict == verdict, result.explanation
    assert result.value == approx(0.47)
