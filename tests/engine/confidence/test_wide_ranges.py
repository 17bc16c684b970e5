"""A wider declared range settles no claim that a narrower one leaves open, though its powers overflow."""

import numpy as np
import pandas as pd
import pytest

from tests.support import results


@pytest.mark.parametrize("design", [{}, {"cluster": "site"}], ids=["rows", "clusters"])
@pytest.mark.parametrize("top", [1e9, 1e120, 1e300])
def test_a_vast_range_settles_nothing(tmp_path, design, top):
    key, path = np.arange(200), tmp_path / "rows.csv"
    rows = pd.DataFrame({"z": np.random.default_rng(0).random(200), "g": key % 2, "site": key // 4})
    rows.to_csv(path, index=False)
    sample = {"data": str(path), "confidence": "95%", "variables": {"z": {"between": [0, top]}}, **design}
    claims = "gap(E(z) by g) <= 0.2", "ratio(E(z) by g) >= 0.5", f"sd(z) >= {0.98 * rows.z.std()}"
    found = results({"distributions": {"d": sample}}, *claims)
    assert [each.verdict for each in found] == ["inconclusive"] * 3
