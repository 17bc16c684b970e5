"""Where a discrete law has more outcomes than can be listed, an answer is right or undefined."""

import math

import pytest

from tests.support import values

LAWS = {
    "distributions": {
        "few": {"law": "poisson(rate = 3)"},
        "some": {"law": "poisson(rate = 5)"},
        "many": {"law": "poisson(rate = 300)"},
        "coins": {"law": "binomial(n = 5000, p = 0.5)"},
        "dice": {"law": "binomial(n = 10, p = 0.5)"},
    }
}


def test_divergences():
    near, far = values(LAWS, "KL(few || some)", "KL(many || few)")
    assert near == pytest.approx((3 * math.log(3 / 5) + 2) / math.log(2), rel=1e-9)
    assert far is None


def test_cardinalities():
    asked = (f"cardinality({each})" for each in ("few", "few < 3", "few > 3", "dice", "coins"))
    assert values(LAWS, *asked) == [math.inf, 3, math.inf, 11, None]
