import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import safetyspec

COIN = """\
values: {floor: 0.5}
distributions:
  coin: {pmf: {heads: 0.6, tails: 0.4, edge: 0}}
requirements:
  likely: P(heads) >= floor
  undefined: {require: P(heads | edge) >= 0.5, severity: warning, tags: [odd]}
"""
MODEL = """\
distributions:
  holdout: {data: absent.csv, label: y, prediction: guess}
requirements:
  accurate: accuracy >= 0.7
"""
ROWS = {"y": [1, 1, 0, 0], "guess": [1, 0, 0, 0]}


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "spec.yaml").write_text(COIN)
    return tmp_path / "spec.yaml"


def test_a_pass(spec, capfd):
    report = safetyspec.check(str(spec))
    report.raise_for_verdict()
    assert (report.passed, bool(report), report.verdict, report.results[0].value) == (True, True, "pass", 0.6)
    assert repr(report) == "<Report pass: 1 passed, 1 inconclusive (1 not gating)>"
    assert "PASS  likely" in str(report)
    assert report._repr_html_().startswith('<div class="safetyspec">')
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("arguments", "verdict", "named"),
    [
        ({"values": {"floor": np.float32(0.75)}}, "fail", "likely"),
        ({"strict": True, "tags": "odd"}, "inconclusive", "undefined"),
        ({"strict": True, "only": ["undefined"]}, "inconclusive", "undefined"),
    ],
)
def test_what_did_not_pass_fails_a_test(spec, arguments, verdict, named):
    report = safetyspec.check(spec, **arguments)
    assert (report.passed, bool(report), report.verdict) == (False, False, verdict)
    with pytest.raises(AssertionError, match=named):
        report.raise_for_verdict()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"values": {"flor": 1}}, "flor"),
        ({"values": {"floor": float("nan")}}, "finite"),
        ({"values": {"floor": "high"}}, "high"),
        ({"values": {"floor": 10**400}}, "finite"),
        ({"values": {"floor": np.zeros(2)}}, "finite"),
        ({"values": {"floor": np.False_}}, "False"),
        ({"values": {"floor": False}}, "False"),
        ({"data": {"holdout": "x.csv"}}, "holdout"),
        ({"only": "absent"}, "absent"),
        ({"tags": "absent"}, "absent"),
        ({"engine": "abacus"}, "abacus"),
    ],
)
def test_bad_arguments(spec, arguments, named):
    with pytest.raises(safetyspec.SpecError, match=named):
        safetyspec.check(spec, **arguments)


def test_a_bad_spec_raises_with_its_diagnostics(spec):
    spec.write_text(COIN.replace("P(heads) ", "P(coin = haeds) "))
    with pytest.raises(safetyspec.SpecError, match=r"\^\^\^\^\^") as raised:
        safetyspec.check(spec)
    assert [found.span.line for found in raised.value.diagnostics if found.level == "error"] == [5]
    assert pickle.loads(pickle.dumps(raised.value)).diagnostics == raised.value.diagnostics


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_data_frames(spec, table):
    spec.write_text(MODEL)
    report = safetyspec.check(spec, data={"holdout": table(ROWS)})
    assert json.loads(json.dumps(report.to_dict()))["specs"][0]["results"][0]["value"] == 0.75


def test_importing_is_free_and_checking_changes_nothing_shared(spec):
    script = """if True:
        import gc, os, signal, sys, warnings
        import safetyspec
        assert not {"numpy", "yaml", "click"} & set(sys.modules)
        import numpy
        state = lambda: (
            gc.isenabled(), gc.get_threshold(), dict(os.environ), os.getcwd(), sys.getrecursionlimit(),
            signal.getsignal(signal.SIGINT), numpy.geterr(), list(warnings.filters),
        )
        before = state()
        assert safetyspec.check(sys.argv[1]).passed
        assert state() == before
    """
    subprocess.run([sys.executable, "-c", script, spec], check=True)


def test_the_public_surface():
    assert {"Report", "SpecError", "check"} <= set(safetyspec.__all__)
    assert all(getattr(safetyspec, name).__name__ == name for name in safetyspec.__all__)
    assert not hasattr(safetyspec, "Run")
