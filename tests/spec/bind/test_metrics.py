"""`metrics` and `whole(…)`, held against values that are counted by hand."""

import math

import pytest
from scipy import stats

from safetyspec.core.diagnostics import Log
from safetyspec.spec.load import load
from safetyspec.spec.metrics import written_out
from safetyspec.syntax.printer import show
from tests.support import check, errors, results, values


def sample(f, m):
    """Each sex's counts are true positives, false negatives, false positives and true negatives."""
    counts = {
        sex: {"yes": {"yes": tp, "no": fn}, "no": {"yes": fp, "no": tn}}
        for sex, (tp, fn, fp, tn) in {"f": f, "m": m}.items()
    }
    return {"variables": ["sex", "label", "prediction"], "counts": counts}


AGES = {"f": {1: 0.25, 3: 0.25}, "m": {5: 0.25, 7: 0.25}}
SPEC = {
    "under": "dev",
    "distributions": {
        "dev": sample((9, 1, 2, 8), (12, 8, 4, 36)),
        "live": sample((5, 5, 5, 5), (3, 7, 0, 10)),
        "ages": {"variables": {"sex": ["f", "m"], "age": [1, 3, 5, 7]}, "pmf": AGES},
    },
    "values": {"t": 100},
    "metrics": {
        "miss": "1 - recall",
        "hit": "1 - miss",
        "scaled(t)": "t * miss",
        "decay": "dev.recall - recall",
        "drop(old, new)": "old.hit - new.hit",
        "lift": "recall / whole(recall)",
        "spread": "gap(miss by sex)",
        "wrong": "label != prediction",
        "rate(event)": "P(event)",
        "caught(label)": "recall(label = label)",
        "older": "P(age > mean(age))",
        "f": "P(sex = f)",
        "shift": "E(label) - E(dev.label)",
    },
}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("miss", 9 / 30),
        ("3 * miss", 27 / 30),
        ("live.miss", 12 / 20),
        ("live.hit(given sex = m)", 3 / 10),
        ("miss(given live.sex = m)", 7 / 10),
        ("scaled(1 + 1)", 18 / 30),
        ("scaled(scaled(t))", 9),
        ("live.decay", 21 / 30 - 8 / 20),
        ("drop(live, dev)", 8 / 20 - 21 / 30),
        ("lift(given sex = f)", 0.9 / 0.7),
        ("max(lift by sex)", 0.9 / 0.7),
        ("live.spread", 0.2),
        ("P(wrong)", 15 / 80),
        ("live.rate(wrong)", 17 / 40),
        ("caught(not label)", 6 / 50),
        ("ages.older(given sex = m)", 1 / 2),
        ("f", 20 / 80),
        ("live.shift", 20 / 40 - 30 / 80),
        ("P(prediction > live.miss - 1)", 1),
    ],
    ids=str,
)
def test_a_metric_is_its_formula(expression, expected):
    assert values(SPEC, expression) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        ({"require": "miss < 1", "under": ["dev", "live"]}, [0.3, 0.6]),
        ({"require": "miss < 1", "given": "sex = m"}, [0.4]),
        ({"require": "miss < 1", "for_each": "sex"}, [0.1, 0.4]),
        ({"require": "miss - whole(miss) < 1", "for_each": "sex", "under": "live"}, [-0.1, 0.1]),
        ({"require": "miss - whole(miss(given sex = f)) < 1", "for_each": "sex"}, [0, 0.3]),
        ({"require": "whole(miss) < 1", "given": "sex = f"}, [0.3]),
        ({"require": "TV(live.label || whole(dev.label)) < 1", "given": "sex = f"}, [1 / 2 - 3 / 8]),
        ({"require": "TV(label || whole(label)) < 1", "for_each": "sex"}, [1 / 2 - 3 / 8, 3 / 8 - 1 / 3]),
    ],
    ids=str,
)
def test_a_requirement_reaches_into_a_metric_and_not_into_whole(requirement, expected):
    assert [each.value for each in results(SPEC, requirement)] == pytest.approx(expected)


def test_a_metric_may_be_named_after_the_variable_in_it():
    assert values({**SPEC, "metrics": {"age": "mean(age)", "twice": "2 * age"}}, "twice") == [8]


def test_a_metric_has_the_confidence_bound_of_its_formula():
    upper = 1 - stats.beta.ppf(0.05, 21, 10)
    bounds = math.ceil(upper * 1000) / 1000, math.floor(upper * 1000) / 1000
    found = results(SPEC, *({"require": f"miss <= {each}", "confidence": "95%"} for each in bounds))
    assert [each.verdict for each in found] == ["pass", "inconclusive"]


DOUBLING = {"m0": "1", **{f"m{n + 1}": f"m{n} + m{n}" for n in range(40)}}
FAULTS = {
    "itself": ({"a": "1 - a"}, "recall > 0", "circular"),
    "by way of another": ({"a": "b(1)", "b(x)": "x + a"}, "a > 0", "circular"),
    "a statistic's name": ({"TPR": "0.99"}, "recall > 0", "repeated-name"),
    "a function's name": ({"abs(x)": "x"}, "recall > 0", "repeated-name"),
    "a value's name": ({"t(x)": "x"}, "recall > 0", "repeated-name"),
    "a parameter twice": ({"a(x, x)": "x"}, "a(1, 2) > 0", "repeated-name"),
    "a hyphen": ({"miss-rate": "fnr"}, "recall > 0", "bad-value"),
    "too few arguments": ({"a(x, y)": "x + y"}, "a(1) > 0", "bad-arguments"),
    "no arguments": ({"a(x)": "x"}, "a > 0", "unknown-name"),
    "an idle prefix": ({"a": "dev.recall"}, "live.a > 0", "nothing-to-restrict"),
    "an idle condition": ({"a": "whole(recall)"}, "a(given sex = f) > 0", "nothing-to-restrict"),
    "a variable too": ({"age": "2"}, "ages.E(age) > 0", "ambiguous"),
    "a whole side": ({"a": "TV(label || whole(label))"}, "a(given sex = f) < 1", "ambiguous"),
    "nothing but whole": ({"a": "whole(recall)"}, "gap(a by sex) < 0.1", "nothing-to-restrict"),
    "whole of a variable": ({"a": "whole(label)"}, "E(a) < 0.1", "unknown-name"),
    "too large": (DOUBLING, "m40 > 0", "too-large"),
}


@pytest.mark.parametrize(("metrics", "claim", "code"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_metric_is_refused(metrics, claim, code):
    assert {each.code for each in errors(check({**SPEC, "metrics": metrics, "requirements": [claim]}))} == {
        code
    }


def test_a_draft_can_be_written_out(tmp_path):
    path = tmp_path / "spec.yaml"
    path.write_text(
        "distributions: {live: {data: live.csv}}\n"
        "metrics: {gini: 2 * auc - 1}\n"
        "requirements: [live.gini(given sex = f) * 3 > 1]\n"
    )
    (requirement,) = written_out(load(path, Log())).requirements
    assert show(requirement.claim) == "(2 * live.auc(given sex = f) - 1) * 3 > 1"
