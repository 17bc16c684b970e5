"""`explain`, `sweep` and `plan` find on Spark what they find on DuckDB."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import safetyspec

pytestmark = pytest.mark.spark

_chance = np.random.default_rng(0)
# More than the driver takes to plan its scans, so that Spark does the adding up.
ROWS = pd.DataFrame({"s": _chance.random(6000).round(3), "g": _chance.choice(["u", "v"], 6000)})
COMMANDS = {
    "explain": partial(safetyspec.explain, id="high", by="g"),
    "sweep": partial(safetyspec.sweep, candidates={"cutoff": [0.2, 0.7]}),
    "plan": safetyspec.plan,
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_prints_the_same(connect, tmp_path, command):
    (path := tmp_path / "spec.yaml").write_text(
        "values: {cutoff: 0.3}\ndistributions: {d: {data: rows}}\nrequirements: {high: P(s >= cutoff) >= 0.6}"
    )
    local, remote = (
        COMMANDS[command](path, data={"d": rows}) for rows in (ROWS, connect.createDataFrame(ROWS))
    )
    assert str(remote) == str(local)
