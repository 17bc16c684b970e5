import json
from pathlib import Path

import jsonschema
import pytest

import safetyspec
from safetyspec.reports.comparisons import schema


def report(name, heads, requirements):
    coin = f"{{pmf: {{heads: {heads}, tails: rest}}}}"
    Path(name).write_text(f"distributions: {{coin: {coin}}}\nrequirements: {{{requirements}}}\n")
    return safetyspec.check(name)


def test_changes_come_in_order_of_concern():
    kept = "far: P(heads) >= 0.1, easy: P(heads) <= 0.9, near: 0.5 >= P(tails), lost: P(heads) >= 0.65"
    old = report(
        "old.yaml", 0.7, f"won: P(heads) < 0.65, {kept}, gone: P(heads) > 0.2, eased: P(heads) > 0.3"
    )
    new = report(
        "new.yaml", 0.6, f"won: P(heads) < 0.65, {kept}, added: P(heads) > 0.2, eased: P(heads) > 0.1"
    )
    found = safetyspec.compare(old, new.to_dict())
    jsonschema.validate(found.to_dict(), schema())
    assert not found
    assert [f"{each['kind']} {each['id']}" for each in found.to_dict()["changes"]] == [
        *("verdict lost", "verdict won", "gone gone", "new added", "claim eased"),
        *("towards near", "towards far", "away easy"),
    ]
    assert [each["input"] for each in found.to_dict()["inputs"]] == ["new.yaml"]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        pytest.param("pass.yaml", "pass.yaml", 0, id="the same"),
        pytest.param("pass.yaml", "fail.yaml", 0, id="a new failure"),
        pytest.param("pass.yaml", "pass.yaml --set floor=0.7", 1, id="a lost pass"),
        pytest.param("pass.yaml fail.yaml", "fail.yaml", 1, id="a spec is gone"),
        pytest.param("pass.yaml", "broken.yaml", 1, id="the new run broke"),
        pytest.param("broken.yaml", "pass.yaml", 2, id="the old run broke"),
    ],
)
def test_exit_code(cli, old, new, code):
    cli(f"check {old} -o old.json")
    cli(f"check {new} -o new.json")
    for _ in range(2):  # the second replaces the first's file
        assert cli("compare old.json new.json -o changes.md").code == code
    assert "safetyspec compare" in Path("changes.md").read_text()


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda text: text[:-20], id="cut short"),
        pytest.param(lambda text: "[]", id="no report"),
        pytest.param(lambda text: text.replace('"check"', '"lint"'), id="lint"),
        pytest.param(lambda text: text.replace('"results"', '"outcomes"'), id="lacks a field"),
        pytest.param(lambda text: text.replace('"pass"', '"fine"'), id="unknown verdict"),
    ],
)
def test_a_damaged_report_is_refused(cli, damage):
    cli("check pass.yaml -o old.json")
    Path("new.json").write_text(damage(Path("old.json").read_text()))
    ending = cli("compare old.json new.json --format json")
    assert (ending.code, json.loads(ending.out)["diagnostics"][0]["code"]) == (2, "not-a-report")
