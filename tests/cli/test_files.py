"""Which files are checked, and which are never written."""

import errno
import json
import os
from pathlib import Path

import pytest

from safetyspec.api.discovery import find_specs
from safetyspec.core.diagnostics import Fault

SPEC = "requirements: [1 < 2]\n"
GREEN_REPORT = '{"report_version": 1, "tool": {"name": "safetyspec"}, "verdict": "pass"}'
JSON_SPEC = '{"requirements": ["2 < 1"]}'


def naming(file):
    return f"values:\n  m:\n    file: {file}\n"


def create(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("files", "paths", "specs"),
    [
        (
            {"safetyspec.yaml": SPEC, "specs/b/a.yml": SPEC, "specs/x.txt": ""},
            "",
            "safetyspec.yaml specs/b/a.yml",
        ),
        ({"safetyspec.yaml": SPEC, "specs/notes.txt": ""}, "", "safetyspec.yaml"),
        ({"safetyspec.yml": SPEC, "specs/x.json": JSON_SPEC}, "", "safetyspec.yml specs/x.json"),
        ({"safetyspec.json": JSON_SPEC, "specs/api.json": '{"paths": {"name": 1}}'}, "", "safetyspec.json"),
        ({"safetyspec.yaml": SPEC, "safetyspec.json": '{"report_version": 1}'}, "", "safetyspec.yaml"),
        ({"d/a.yaml": "requirments: [1 < 2]", "d/b.json": JSON_SPEC[:-2]}, "d", "d/a.yaml d/b.json"),
        ({"d/a.yaml": "name: a\nchecks: [", "d/b.yaml": "port: ["}, "d", "d/a.yaml"),
        (
            {"d/a.yaml": SPEC + "distributions: {d: {data: rows}}", "d/rows/1.json": '{"name": "x"}'},
            "d",
            "d/a.yaml",
        ),
        ({"d/a.yaml": SPEC}, "d/a.yaml d d/../d", "d/a.yaml"),
        ({"d/a.yaml": SPEC + naming("m.yaml"), "d/m.yaml": "auc: 1"}, "d", "d/a.yaml"),
        ({"d/a.yaml": SPEC + naming("m.yaml"), "d/m.yaml": "auc: 1"}, "d d/m.yaml", "d/a.yaml d/m.yaml"),
        ({"d/a.yaml": naming("m.yaml") + "[", "d/m.yaml": "auc: 1"}, "d", "d/a.yaml"),
        ({"d/a.yaml": SPEC + naming("b.yaml"), "d/b.yaml": SPEC}, "d", "d/a.yaml d/b.yaml"),
        (
            {"d/a.yaml": naming("b.yaml"), "d/b.yaml": naming("a.yaml"), "d/c.yaml": SPEC},
            "d",
            "d/a.yaml d/b.yaml d/c.yaml",
        ),
    ],
)
def test_finding_specs(files, paths, specs):
    create(files)
    assert find_specs([Path(path) for path in paths.split()]) == [Path(spec) for spec in specs.split()]


@pytest.mark.parametrize("command", ["check", "lint"])
def test_a_file_that_is_no_spec_is_named_as_passed_over(cli, command):
    create({"d/a.yaml": SPEC + naming("m.json"), "d/m.json": '{"auc": 1}', "d/db.yml": "port: 5432"})
    ending = cli(f"{command} d --format json")
    (spec,) = json.loads(ending.out)["specs"]
    notes = [each["file"] for each in spec["diagnostics"] if each["code"] == "passed-over"]
    assert (ending.code, notes) == (0, ["d/db.yml"])
    assert cli(f"{command} d d/db.yml").code == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_failing_json_spec_closes_the_gate(cli, encoding):
    create({"specs/a.yaml": SPEC})
    Path("specs/b.json").write_text(JSON_SPEC, encoding)
    assert cli("check").code == 1


def test_a_folder_of_other_files_is_an_error(cli):
    create({"d/db.yml": "port: 5432"})
    assert "nothing-to-check" in cli("check pass.yaml d").err


def test_links_are_followed_but_not_in_circles():
    create({"d/a.yaml": SPEC, "e/b.yaml": SPEC})
    Path("d/loop").symlink_to(".")
    Path("d/more").symlink_to("../e")
    assert find_specs([Path("d")]) == [Path("d/a.yaml"), Path("d/more/b.yaml")]


def test_a_folder_without_specs_is_an_error():
    Path("empty").mkdir()
    with pytest.raises(Fault, match="empty"):
        find_specs([Path("pass.yaml"), Path("empty")])


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (SPEC + naming("in.json"), "safetyspec.yaml -o in.json"),
        (SPEC + naming("in.json"), "-o link.json"),
        (SPEC + naming("in.json"), "--bogus 1 -o in.json"),
        (SPEC + naming("in.json") + "\t[", "-o in.json"),
        (SPEC + "distributions: {d: {data: 'i*.json'}}", "-o in.json"),
        (SPEC + "distributions: {d: {data: in.json, missing: typo}}", "-o in.json"),
        (SPEC, "--data d=in.json -o in.json"),
        (SPEC, "--dtaa d=in.json -o in.json"),
        (SPEC, "in.json -o ./in.json"),
    ],
)
def test_an_input_is_never_overwritten(cli, spec, words):
    create({"safetyspec.yaml": spec, "in.json": '{"auc": 1}'})
    Path("link.json").symlink_to("in.json")
    assert cli(f"check {words} -o out.json").code == 2
    assert Path("in.json").read_text() == '{"auc": 1}'
    assert json.loads(Path("out.json").read_text())["verdict"] == "error"


def test_a_report_never_becomes_an_input(cli):
    create({"safetyspec.yaml": SPEC + naming("later.json")})
    assert cli("lint -o later.json").code == 2
    assert not Path("later.json").exists()


def test_a_report_keeps_its_link_and_its_mode(cli):
    Path("kept.json").touch(0o600)
    Path("link.json").symlink_to("kept.json")
    assert cli("check pass.yaml -o link.json").code == 0
    assert json.loads(Path("kept.json").read_text())["verdict"] == "pass"
    assert Path("kept.json").stat().st_mode & 0o777 == 0o600


def test_a_full_disk_leaves_no_old_report_and_no_litter(cli, folder, monkeypatch):
    def full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = set(folder.iterdir())
    Path("old.json").write_text(GREEN_REPORT)
    monkeypatch.setattr(Path, "replace", full)
    ending = cli("check pass.yaml -o old.json")
    assert (ending.code, "no space left" in ending.err) == (2, True)
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize(
    ("home", "declaration", "words"),
    [
        ("check", naming("rows/in.json"), ""),
        ("run[1]", "distributions: {d: {data: 'rows/*.json'}}", ""),
        ("d", "distributions: {d: {data: rows}}", ""),
        ("d", "distributions: {d: {data: other.csv}}", "--data d=d/rows"),
    ],
)
def test_an_input_is_known_whatever_its_folder(cli, home, declaration, words):
    create({f"{home}/a.yaml": SPEC + declaration, (file := f"{home}/rows/in.json"): '{"auc": 1}'})
    assert "output-is-input" in cli(f"check {home} {words} -o {file}").err
    assert Path(file).read_text() == '{"auc": 1}'


def test_a_report_may_lie_beside_the_inputs(cli):
    create({"d/a.yaml": SPEC + "distributions: {d: {data: '*'}}", "d/out/old.json": ""})
    assert cli("lint d -o d/out/old.json").code == 0


def test_a_report_may_lie_in_a_folder_of_data_under_a_name_that_is_not_read(cli):
    create({"a.yaml": SPEC + "distributions: {d: {data: rows}}", "rows/a.csv": "x\n1\n"})
    assert cli("lint a.yaml -o rows/_report.json").code == 0


def test_an_unwritable_report_does_not_save_an_old_one(cli):
    Path("OLD.JSON").write_text(GREEN_REPORT)
    assert cli("check pass.yaml -o absent/report.json -o OLD.JSON").code == 2
    assert json.loads(Path("OLD.JSON").read_text())["verdict"] == "error"


def test_a_folder_named_like_the_command_is_no_path(cli):
    create({"safetyspec.yaml": SPEC + naming("in.json"), "in.json": '{"auc": 1}', "lint/notes.txt": ""})
    assert cli("lint -o in.json").code == 2
    assert Path("in.json").read_text() == '{"auc": 1}'


def test_a_named_pipe_gets_one_report(cli):
    os.mkfifo("pipe.json")
    reader = os.open("pipe.json", os.O_RDONLY | os.O_NONBLOCK)
    assert cli("check pass.yaml -o pipe.json").code == 0
    with os.fdopen(reader) as pipe:
        assert json.load(pipe)["verdict"] == "pass"
