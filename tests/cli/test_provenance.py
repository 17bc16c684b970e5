"""A report says what it was made from, and what its words mean."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SPEC = """\
values: {floor: 0.5}
distributions:
  holdout:
    {data: rows.csv, label: y, score: s, prediction: s >= 0.3, where: who != "z", missing: drop, cluster: who}
harm_threshold: 100
harms: {slight: {when: y, cost: 10}}
requirements:
  finds: {require: recall >= floor, confidence: 95%}
  cheap: risk <= 9
"""


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(
        ["git", *identity, *words], check=True, capture_output=True, text=True
    ).stdout.strip()


@pytest.fixture(autouse=True)
def model(folder):
    Path("model.yaml").write_text(SPEC)
    Path("rows.csv").write_text("y,s,who\n1,0.9,a\n1,0.4,b\n1,,b\n1,0.8,c\n0,0.1,c\n0,0.2,z\n")


def provenance(cli):
    report = json.loads(cli("check model.yaml --format json").out)
    assert report["provenance"] == report["specs"][0]["provenance"]
    return report["provenance"]


def test_provenance_follows_the_inputs_and_nothing_else(cli):
    assert provenance(cli) is None
    git("init")
    assert provenance(cli) is None
    git("add", "model.yaml", "pass.yaml")
    git("commit", "-m", "spec")
    assert provenance(cli) == {"commit": git("rev-parse", "HEAD"), "modified": True}
    git("add", "rows.csv")
    git("commit", "-m", "data")
    Path("pass.yaml").write_text("")
    assert provenance(cli) == {"commit": git("rev-parse", "HEAD"), "modified": False}
    Path("model.yaml").write_text(SPEC + "# edited\n")
    assert provenance(cli)["modified"]


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_a_committee_gets_the_time_the_hashes_the_definitions_and_the_methods(cli, format, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    text = cli(f"check model.yaml --set floor=0.1 --format {format}").out
    for words in (
        "2023-11-14 22:13 UTC",
        hashlib.sha256(Path("rows.csv").read_bytes()).hexdigest(),
        "s &gt;= 0.3",
        "only those where who !=",
        "the most that one result lost is 1 row",
        "0.1, set for this run",
        "is a harm if that is above 100",
        "one-sided",
        "clusters of rows with the same who",
    ):
        assert words in text
    assert ("Confusion matrix" in text) == (format == "html")


def test_an_event_that_costs_too_little_is_no_harm(cli):
    (harm,) = json.loads(cli("check model.yaml --format json").out)["specs"][0]["harms"]
    assert (harm["probability"], harm["harm_probability"]) == (pytest.approx(0.8), 0)


def test_another_process_orders_a_set_of_terms_alike():
    program = (
        "from safetyspec.core.terms import Column, apply;"
        "print({apply('<', Column(name), 1) for name in 'abcdefgh'})"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first.count(b"Column") == 8
    assert first == second
