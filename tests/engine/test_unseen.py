"""A cell that is 0 because a sample never saw an event does not show the event impossible."""

import pandas as pd
import pytest

import safetyspec
from tests.support import results

SAMPLE = {
    "variables": ["ill", "flagged"],
    "counts": {"yes": {"yes": 50, "no": 0}, "no": {"yes": 10, "no": 190}},
    "label": "ill",
    "prediction": "flagged",
}


def verdicts(models, *claims, sample=SAMPLE, **sections):
    spec = {"distributions": {"test": sample, **models}, **sections}
    return [result.verdict for result in results(spec, *claims)]


def table(miss):
    return {"outcome": {"pmf": {"missed": miss, "lost": 0, "found": "rest"}}}


@pytest.mark.parametrize(
    "miss",
    [
        "test.fnr",
        "1 - test.recall",
        "0.5 * test.P(not flagged | ill)",
        "test.E(ill and not flagged)",
        "test.count(ill and not flagged) / test.count",
        "1 - test.P(not ill) - test.P(ill and flagged)",
        "test.min(fnr by ill | ill)",
    ],
)
def test_an_estimated_zero_is_inconclusive_and_a_typed_one_is_not(miss):
    claims = (
        "not possible(missed)",
        "necessary(found)",
        "not possible(lost)",
        "possible(found)",
        "P(missed) = 0",
    )
    assert verdicts(table(miss), *claims) == ["inconclusive", "inconclusive", "pass", "pass", "pass"]


def test_with_confidence():
    models, sample = table("test.count(ill and not flagged) / test.count"), SAMPLE | {"confidence": "95%"}
    found = verdicts(models, "not possible(missed)", "not possible(lost)", sample=sample)
    assert found == ["inconclusive", "pass"]


def test_through_values_a_network_and_a_second_model():
    network = {
        "sick": {"pmf": {"yes": "base", "no": "rest"}},
        "caught": {
            "parents": ["sick"],
            "pmf": {"yes": {"no": "miss", "yes": "rest"}, "no": {"yes": 0, "no": "rest"}},
        },
    }
    found = verdicts(
        {"field": {"network": network}, **table("field.P(sick and not caught)")},
        "not possible(harm)",
        {"require": "not possible(not caught)", "given": "sick"},
        "not possible(missed)",
        "not possible(caught and not sick)",
        values={"miss": "test.fnr"},
        possibilities={"base": {"between": ["1%", "3%"]}},
        harms={"overlooked": {"when": "sick and not caught", "cost": 10}},
    )
    assert found == ["inconclusive", "inconclusive", "inconclusive", "pass"]


@pytest.mark.parametrize(
    ("law", "event", "expected"),
    [
        ("bernoulli(p = test.fnr)", "x = 1", "inconclusive"),
        ("binomial(n = test.count, p = test.fnr)", "x > 0", "inconclusive"),
        ("binomial(n = test.count, p = test.fnr)", "x > 250", "pass"),
        ("poisson(rate = test.fnr)", "x > 0", "inconclusive"),
        ("exponential(rate = test.fpr)", "x < 0", "pass"),
        ("uniform(low = 0, high = test.max(2 * ill))", "x > 7", "inconclusive"),
        ("uniform(low = 0, high = test.max(2 * ill))", "x < 0", "pass"),
    ],
)
def test_in_the_argument_of_a_law(law, event, expected):
    assert verdicts({"x": {"law": law}}, f"not possible({event})") == [expected]


def test_from_a_frame_with_the_reason(tmp_path):
    spec = tmp_path / "spec.yaml"
    spec.write_text(
        "distributions:\n"
        "  test: {data: rows.csv}\n"
        "  outcome: {pmf: {missed: test.fnr, found: rest}}\n"
        "requirements: [not possible(missed)]\n"
    )
    frame = pd.DataFrame({"label": [1, 1, 0, 0], "prediction": [1, 1, 1, 0]})
    (result,) = safetyspec.check(spec, data={"test": frame}).results
    assert result.verdict == "inconclusive"
    assert "rules it out only by test.fnr" in " ".join(result.reasons)
