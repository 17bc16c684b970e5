"""What a result says follows from what the spec means, never from words that its text happens to hold."""

import math

import pytest

from safetyspec.api.evaluating import evaluate
from safetyspec.spec.bind.interface import Options
from tests.support import check


@pytest.mark.parametrize(
    ("claim", "in_nats"),
    [
        pytest.param("H(donats) <= 0.7 nats", True, id="the unit"),
        pytest.param("H(donats) <= 1.5 bits", False, id="a name that contains the unit"),
    ],
)
def test_nats_are_shown_for_a_bound_in_nats(claim, in_nats):
    spec = f"""
        distributions:
          d: {{variables: [donats], counts: {{a: 5, b: 5}}}}
        requirements: ["{claim}"]
    """
    (result,) = check(spec).results
    assert (f"({math.log(2):.3f} nats)" in result.headline) is in_nats


def test_a_date_that_depends_on_an_unknown_names_its_world(tmp_path):
    (tmp_path / "rows.csv").write_text("day,stage\n2024-01-01,1\n2024-06-01,2\n")
    (tmp_path / "spec.yaml").write_text(
        "possibilities: {k: [1, 2, 3]}\ndistributions: {d: {data: rows.csv}}\n"
    )
    (answer,) = evaluate(tmp_path / "spec.yaml", ["max(day | stage <= k)"], Options()).answers
    assert (answer.text, answer.notes) == ("2024-01-01", ("worst world: k = 1",))
