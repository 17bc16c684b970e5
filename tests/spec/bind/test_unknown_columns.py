"""A spec binds against a data file that is not opened, whose columns are unknown."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from safetyspec.core.diagnostics import Log
from safetyspec.spec.bind.driver import bind
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.load import load_with

SPEC = """
distributions:
  live: {data: live.csv}
  model: {variables: {a: [x, y], b: [u, v]}, pmf: uniform}
requirements:
  - kl(%s) < 0.1 bits
"""


@pytest.mark.parametrize("sides", ["live || model", "model || live"])
def test_unknown_columns_may_be_all_the_variables_of_the_other_side(sides):
    log = Log()
    draft = load_with(lambda path: (SPEC % sides).encode(), Path("spec.yaml"), log)
    spec, _ = bind(draft, Options(open_data=False), log, ExitStack())
    assert log.diagnostics == ()
    assert spec.unopened == {"live"}
