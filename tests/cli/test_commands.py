import json
from pathlib import Path

import jsonschema
import pytest

from safetyspec import __version__
from safetyspec.reports import EXTENSIONS, RUN

EXITS = {"pass.yaml": 0, "fail.yaml": 1, "broken.yaml": 2, "open.yaml": 3}

GREEN_REPORT = '{"report_version": 1, "tool": {"name": "safetyspec"}, "verdict": "pass"}'


@pytest.mark.parametrize("format", RUN.renderers)
@pytest.mark.parametrize(("spec", "code"), EXITS.items())
def test_every_format_gives_the_same_exit_code(cli, format, spec, code):
    ending = cli(f"check {spec} --format {format}")
    assert (ending.code, bool(ending.out), ending.err) == (code, True, "")


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("check pass.yaml open.yaml", 3),
        ("check open.yaml fail.yaml", 1),
        ("check broken.yaml fail.yaml", 2),
        ("check absent.yaml pass.yaml", 2),
        ("check advisory.yaml", 0),
        ("check advisory.yaml --strict", 1),
        ("check fail.yaml --only fair", 0),
        ("check fail.yaml --tag slow", 1),
        ("check pass.yaml --set floor=60%", 0),
        ("check pass.yaml --set floor=0.61", 1),
        ("lint fail.yaml", 0),
        ("lint broken.yaml", 2),
        ("lint pass.yaml broken.yaml", 2),
    ],
)
def test_exit_codes(cli, line, code):
    assert cli(line).code == code


@pytest.mark.parametrize(
    "words",
    [
        "--bogus", "--strict=yes", "--engine abacus", "-v -q", "--only", "--only absent", "--tag absent",
        "--set floor", "--set floor=high", "--set floor=nan", "--set floor=0,5", "--set floor=1e999",
        "--set floor=1e-999", "--set floor=inf", "--set floor=--1",
        "--set floor=0.1 --set floor=0.2", "--set flor=0.1", "--data absent=x.csv", "-o report.txt",
        "-o absent/report.json",
    ],
)  # fmt: skip
def test_bad_usage_is_a_report_too(cli, words):
    Path("old.json").write_text(GREEN_REPORT)
    ending = cli(f"check pass.yaml --format json -o old.json {words}")
    assert ending.code == 2
    assert json.loads(ending.out)["verdict"] == "error"
    assert Path("old.json").read_text() == ending.out


@pytest.mark.parametrize(
    "line",
    [
        "chekc pass.yaml", "check --strict=yes", "check --format yaml", "check", "eval", "-v check",
        "check --bogus --tag check", "chekc --tag lint", "check --bogus=.", "check --data d=",
    ],
)  # fmt: skip
def test_an_old_report_survives_no_misuse(cli, line):
    Path("old.json").write_text(GREEN_REPORT)
    ending = cli(f"{line} -o old.json")
    assert (ending.code, ending.out) == (2, "")
    assert ending.err.startswith("error[")
    assert json.loads(Path("old.json").read_text())["verdict"] == "error"


@pytest.mark.parametrize(("suffix", "format"), EXTENSIONS.items())
def test_a_file_holds_what_standard_output_would(cli, suffix, format):
    ending = cli(f"check fail.yaml --format {format} -o report{suffix}")
    assert Path(f"report{suffix}").read_text("utf-8") == ending.out


@pytest.mark.parametrize("line", [*(f"check {spec}" for spec in EXITS), "lint .", "check --bogus"])
def test_real_reports_follow_the_schema(cli, line):
    jsonschema.validate(json.loads(cli(f"{line} --format json").out), json.loads(cli("schema report").out))


@pytest.mark.parametrize(("text", "number"), [("57.7%", 0.577), ("-1_000", -1000), ("+.5E-1", 0.05)])
def test_replacements_are_recorded(cli, text, number):
    spec = json.loads(cli(f"check pass.yaml --set floor={text} --format json").out)["specs"][0]
    assert spec["overrides"] == {"set": {"floor": number}, "data": {}}


@pytest.mark.parametrize("command", ["check", "lint", "diff bad.yaml"])
def test_a_table_must_be_valid_in_every_world(cli, command):
    worlds = "possibilities: {p: {possible: [0.5, 0.6]}}\ndistributions: {c: {pmf: {a: p, b: 0.5}}}\n"
    Path("bad.yaml").write_text(worlds + "requirements: [P(a) > 0.1]")
    assert "error[bad-sum]" in cli(f"{command} bad.yaml").out


def test_values_that_lead_too_deep_are_an_error(cli):
    chain = "".join(f"  v{nth}: v{nth + 1}\n" for nth in range(3000))
    Path("deep.yaml").write_text(f"values:\n{chain}  v3000: 1\nrequirements: [v0 > 2]")
    ending = cli("check deep.yaml")
    assert (ending.code, "error[too-deep]" in ending.out) == (2, True)


def test_a_number_in_a_values_file_can_be_set(cli):
    Path("m.json").write_text('{"speed": 5}')
    Path("filed.yaml").write_text("values: {m: {file: m.json}}\nrequirements: [m.speed > 2]")
    codes = [
        cli(f"check pass.yaml filed.yaml --set {pair}").code for pair in ("m.speed=3", "m.speed=1", "m.x=1")
    ]
    assert codes == [0, 1, 2]


def test_how_much_is_shown_and_in_which_format(cli):
    assert ["PASS" in cli(f"check fail.yaml {flag}").out for flag in ("-v", "", "-q")] == [True, True, False]
    assert cli("check pass.yaml --format json --format junit").out.startswith("<?xml")
    assert json.loads(cli("diff --bogus --format json").out)["command"] == "diff"


def test_eval_prints_values_claims_and_tables(cli):
    ending = cli("eval pass.yaml", "P(heads)", "P(heads) > 0.7", "coin")
    lines = [line.split() for line in ending.out.splitlines()]
    assert lines[0] == ["P(heads)", "=", "0.6"]
    assert lines[1][0] == "FAIL"
    assert ["tails", "0.4"] in lines
    assert json.loads(cli("eval pass.yaml P(tails) --format json").out)["answers"][0]["value"] == 0.4
    assert cli("eval pass.yaml P(haeds)").code == 2


def test_version_help_and_the_spec_schema(cli):
    assert cli("--version") == (0, f"safetyspec {__version__}\n", "")
    assert "check" in cli("--help").out
    assert cli("").code == 2
    assert "requirements" in json.loads(cli("schema").out)["properties"]


def test_shell_completion(cli, monkeypatch):
    words = {
        "_SAFETYSPEC_COMPLETE": "bash_complete",
        "COMP_WORDS": "safetyspec check --format s",
        "COMP_CWORD": "3",
    }
    for name, value in words.items():
        monkeypatch.setenv(name, value)
    assert cli("") == (0, "plain,sarif\n", "")


@pytest.mark.parametrize(
    ("variables", "coloured"), [([], False), (["FORCE_COLOR"], True), (["FORCE_COLOR", "NO_COLOR"], False)]
)
def test_colour(cli, monkeypatch, variables, coloured):
    for name in variables:
        monkeypatch.setenv(name, "1")
    assert ("\x1b[" in cli("check pass.yaml").out) == coloured
