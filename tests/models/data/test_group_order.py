"""The order in which the engine returns groups changes no digit of a result."""

import numpy as np
import pandas as pd
import pytest

from safetyspec.models.data.duck import DuckDB
from tests.support import results

CLAIMS = {
    "from the cube": "E(ln(a + 1) / (b + 3)) <= 9",
    "from grouped means": "gap(E(x * x) by b) + E(x) + sd(x | a > 2) <= 9",
}


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_shuffled_groups_give_the_same_values(tmp_path, monkeypatch, claim):
    draw, run = np.random.default_rng(0), DuckDB.run
    rows = {"a": draw.integers(0, 20, 6000), "b": draw.integers(0, 20, 6000), "x": draw.random(6000)}
    pd.DataFrame(rows).to_csv(path := tmp_path / "rows.csv", index=False)

    def shuffled(engine, query):
        found = run(engine, query)
        if "GROUP BY" not in query or "ORDER BY" in query:
            return found
        order = draw.permutation(len(next(iter(found.values()))))
        return {name: column[order] for name, column in found.items()}

    monkeypatch.setattr(DuckDB, "run", shuffled)
    spec = {"distributions": {"d": {"data": str(path)}}}
    assert len({tuple(each.value for each in results(spec, claim)) for _ in range(6)}) == 1
