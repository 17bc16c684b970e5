"""What the command line never destroys, shows or lets a user's text do."""

import json
import re
from pathlib import Path

import pytest

import safetyspec
from safetyspec.reports import EXTENSIONS, RUN
from safetyspec.reports.escaping import masked

COMMANDS = ["check pass.yaml", "lint pass.yaml", "diff pass.yaml pass.yaml", "eval pass.yaml 1"]
OTHER_FILES = {
    "spec.json": '{"requirements": ["1 < 2"]}',
    "README.md": "## Using safetyspec check: a guide\n",
    "pom.xml": '<?xml version="1.0"?>\n<testsuites name="pytest"/>',
    "index.html": "<!DOCTYPE html>\n<body>safetyspec</body>",
    "scan.sarif": '{"$schema": "sarif", "runs": [{"tool": {"driver": {"name": "CodeQL"}}}]}',
}


@pytest.mark.parametrize("mistake", ["", "--bogus"])
@pytest.mark.parametrize("command", [*COMMANDS, "chekc"])
def test_only_a_report_is_overwritten(cli, command, mistake):
    for name, text in OTHER_FILES.items():
        Path(name).write_text(text)
        assert cli(f"{command} {mistake} -o {name}").code == 2
        assert Path(name).read_text() == text


@pytest.mark.parametrize("suffix", EXTENSIONS)
def test_an_empty_file_and_any_earlier_report_are_replaced(cli, suffix):
    Path(f"out{suffix}").touch()
    commands = [*COMMANDS[: {".json": 4, ".md": 3}.get(suffix, 2)], "check --bogus", "check fail.yaml"]
    for command in commands:
        assert "file-exists" not in cli(f"{command} -o out{suffix}").err
    assert "rare" in Path(f"out{suffix}").read_text("utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "db_password: hunter2\n",
        "version: 3\nname: shop\ntoken: hunter2\n",
        "hunter2@example.com: 1\nhunter2@example.com: 2\n",
        "token: *hunter2\n",
        "token: hunter2: [\n",
        "- hunter2\n",
        "TOKEN=hunter2\n",
    ],
)
def test_a_file_that_is_no_spec_is_not_quoted(cli, text):
    Path("other.yaml").write_text(text)
    for command in ("check other.yaml", "lint other.yaml", "diff pass.yaml other.yaml", "eval other.yaml 1"):
        ending = cli(command)
        assert (ending.code, "hunter2" in ending.out + ending.err) == (2, False)
    with pytest.raises(safetyspec.SpecError) as raised:
        safetyspec.check("other.yaml")
    assert "hunter2" not in repr(raised.value)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgresql://ann:s3c@r/et@db.invalid/x", "postgresql://ann:***@db.invalid/x"),
        ("/home/redis:/:secret@db.invalid", "/home/redis:/:***@db.invalid"),
        ("ann:secret@db.invalid:5432/x", "ann:***@db.invalid:5432/x"),
        ("sc://db.invalid/;token=abc;user_id=ann", "sc://db.invalid/;token=***;user_id=ann"),
        ("s3://b/k.csv?v=1&X-Amz-Signature=abc", "s3://b/k.csv?v=1&X-Amz-Signature=***"),
        ("https://db.invalid:8080/model@v1", None),
        ("owner:ann@example.com", None),
        ("P(password=leaked)", None),
    ],
)
def test_masking(text, shown):
    assert masked(text) == (shown or text)


URL = "postgresql://ann:hunter2@db.invalid/rows.csv"


@pytest.mark.parametrize("format", RUN.renderers)
def test_a_password_is_masked_in_every_format(cli, format, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    Path("url.yaml").write_text(f"distributions:\n  d:\n    data: {URL}\nrequirements: [count > 1]")
    for words in ("url.yaml", f"url.yaml --data d={URL}", URL, f"pass.yaml --data {URL}"):
        ending = cli(f"check {words} --format {format}")
        assert (ending.code, "hunt" in ending.out + ending.err) == (2, False)


def test_a_password_is_masked_on_the_other_ways_in(cli):
    Path("url.yaml").write_text(f"distributions:\n  d:\n    data: {URL}\nrequirements: [count > 1]")
    Path("moved.yaml").write_text(Path("url.yaml").read_text().replace("rows", "other"))
    for command in (f"init --data {URL}", "eval url.yaml count", "diff url.yaml moved.yaml"):
        ending = cli(command)
        assert (ending.code, "hunter2" in ending.out + ending.err) == (2, False)
    with pytest.raises(safetyspec.SpecError) as raised:
        safetyspec.check("url.yaml")
    assert "hunter2" not in f"{raised.value} {raised.value!r}"


@pytest.mark.parametrize("colour", ["", "1"])
@pytest.mark.parametrize("format", RUN.renderers)
def test_no_text_commands_a_runner(cli, format, colour, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", colour)
    words = "::warning::x " * 9 + "\n##[group]x ##vso[task.debug]x"
    waiver = {"reason": words, "until": "2999-01-01"}
    requirement = {"require": 'P(c = "::x") > 0.9', "description": words, "waiver": waiver}
    spec = {
        "name": "\u00a0## x",
        "distributions": {"c": {"pmf": {"::x": 0.5, "##y": 0.5}}},
        "requirements": {"::id": requirement},
    }
    Path("::a.json").write_text(json.dumps(spec))
    ending = cli(f"check ::a.json -v --format {format}")
    own = r"::(warning file|notice title)=|##+ (✅ safetyspec|\s*\\#)"
    lines = re.sub(r"\x1b\[\d+m", "", ending.out + cli("eval ::a.json c").out).splitlines()
    assert ending.code == 0
    assert [line for line in lines if re.match(r"\s*(::|##)", line) and not re.match(own, line)] == []
    assert not re.search(r"##\w*\[", ending.out)
    if format == "json":
        assert json.loads(ending.out)["specs"][0]["results"][0]["waiver"]["reason"] == words


def test_markdown_mentions_nobody(cli):
    Path("a.yaml").write_text("name: by @ann\nrequirements: {'@org/team': 2 < 1}")
    for command in ("check a.yaml", "diff pass.yaml a.yaml"):
        text = cli(f"{command} --format markdown").out
        assert ("org/team" in text, re.search(r"@\w", text)) == (True, None)


@pytest.mark.parametrize("column", ["mail", "account"])
def test_the_furthest_cell_names_no_customer(cli, column):
    rows = (f"ann{n}@example.org,{7_770_000 + n},{n % 2}" for n in range(30))
    Path("rows.csv").write_text("\n".join(["mail,account,late", *rows]))
    ending = cli(f"eval rows.csv independent({column};late)")
    assert f"{column} = (not shown), late = " in " ".join(ending.out.split())


def test_a_table_does_not_pool_the_copies_in_a_log(cli):
    Path("log.csv").write_text("doc_id,filter,filtered_resps,exact_match\n0,strict,a,0\n0,loose,a,1\n")
    assert [cli(f"eval log.csv {asked}").code for asked in ("exact_match", "exact_match|filter")] == [2, 0]
