import json

import jsonschema
import numpy as np
import pytest
from scipy.stats import beta

import safetyspec
from safetyspec.cli.sweep import _numbers
from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.source import DataSource
from safetyspec.reports import Display
from safetyspec.reports.sweeps import SWEEP, schema

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(0, 2, 400)
SCORES = (0.3 * LABELS + 0.7 * RANDOM.random(400)).round(3)


@pytest.fixture
def spec(tmp_path):
    def write(keys="", claim="recall >= 0.7"):
        lines = [f"{label},{score}" for label, score in zip(LABELS, SCORES, strict=True)]
        (tmp_path / "rows.csv").write_text("\n".join(["label,score", *lines]))
        (tmp_path / "spec.yaml").write_text(
            "values: {cutoff: 0.5}\n"
            f"distributions: {{rows: {{data: rows.csv, prediction: score >= cutoff, {keys}}}}}\n"
            f"requirements: {{'finds': {claim}}}"
        )
        return tmp_path / "spec.yaml"

    return write


def test_each_bound_is_clopper_pearsons_at_a_share_of_the_risk(spec):
    found = safetyspec.sweep(spec("confidence: 95%"), {"cutoff": [0.35, 0.5, 0.8, 0.5]})
    document = found.to_dict()
    jsonschema.validate(document, schema())
    assert [each["verdict"] for each in document["candidates"]] == ["pass", "inconclusive", "fail"]
    hits, positives = np.sum(SCORES[LABELS == 1] >= 0.35), LABELS.sum()
    low = beta.ppf(0.05 / 3, hits, positives - hits + 1)
    assert document["candidates"][0]["results"][0]["interval"][0] == pytest.approx(low)
    assert found and "1 of 3 candidates passed" in str(found)
    assert SWEEP.render("html", found._found, Display()).count("<figure") == 1


def test_a_swept_where_selects_its_own_rows(spec):
    found = safetyspec.sweep(spec("where: score >= cutoff", "P(label) >= 0.7"), {"cutoff": [0.2, 0.6]})
    values = [each["results"][0]["value"] for each in found.to_dict()["candidates"]]
    assert values == pytest.approx([LABELS[cutoff <= SCORES].mean() for cutoff in (0.2, 0.6)])


def test_candidates_share_their_scans(spec, monkeypatch):
    scans, scan = [], DataSource.scan
    monkeypatch.setattr(DataSource, "scan", lambda *arguments: scans.append(1) or scan(*arguments))
    counts = []
    for cutoffs in ([0.5], np.linspace(0.4, 0.6, 20)):
        scans.clear()
        safetyspec.sweep(spec("cluster: score, confidence: 95%"), {"cutoff": cutoffs})
        counts.append(len(scans))
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    ("candidates", "values", "code"),
    [
        pytest.param({"cutof": [1]}, {}, "unknown-name", id="misspelt"),
        pytest.param({"cutoff": []}, {}, "usage", id="no number"),
        pytest.param({"cutoff": [1]}, {"cutoff": 2}, "usage", id="also set"),
        pytest.param({"cutoff": range(10**9)}, {}, "too-large", id="too many"),
    ],
)
def test_bad_candidates(spec, candidates, values, code):
    with pytest.raises(safetyspec.SpecError) as error:
        safetyspec.sweep(spec(), candidates, values=values)
    assert [each.code for each in error.value.diagnostics] == [code]


def test_a_range_has_both_ends_and_typed_decimals():
    assert json.dumps(_numbers("x", "0.1:0.45:10%")) == "[0.1, 0.2, 0.3, 0.4, 0.45]"
    for text in ("1:0:1", "0:1:0", "0:1", "0:1:1e-9", "a"):
        with pytest.raises(Fault):
            _numbers("x", text)
