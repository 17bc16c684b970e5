"""Runs the examples in the README and the manual, and writes their output in: `make docs`. Tests run it too.

A page's blocks run in order, in a git repository that holds `specs/`, `holdout.csv` and a `spec.yaml`:

- `yaml`: a spec, saved as `spec.yaml` or as its first line says. Unless a transcript follows, it must pass.
  One that names a data file, is a policy, or is only a part of a spec, must pass `lint`.
- `console`: a command, and the output that is refreshed.
- `sh`, and `yaml` for a CI system: no `safetyspec` command in it may end in an error.
- `python`: a program.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import yaml

from safetyspec.cli.endings import run
from safetyspec.cli.signals import Stop

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
REGRESSION = ROOT / "safetyspec" / "statistics" / "regression.py"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)
COMMAND = re.compile(r"^(?: *- (?:run: )?)?(safetyspec .*)", re.M)
SETTINGS = {"COLUMNS": "80", "NO_COLOR": "1", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD^"}
SECTIONS = {"values", "possibilities", "distributions", "harms", "requirements"}


def refreshed(page):
    """The text of the page, with the output that its commands give today. A broken example raises."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | SETTINGS
    with (
        tempfile.TemporaryDirectory() as home,
        chdir(home),
        mock.patch.dict(os.environ, settings, clear=True),
    ):
        start_project()
        return BLOCK.sub(example, page.read_text("utf-8"))


def start_project():
    shutil.copytree(ROOT / "specs", "specs")
    shutil.copy(ROOT / "specs" / "sign-off" / "holdout.csv", ".")
    shutil.copy(ROOT / "specs" / "thriveguild.yaml", "spec.yaml")
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    commit = "-c user.name=docs -c user.email=docs@example.com commit --allow-empty -m step"
    for words in ("init", "add .", commit, commit, "update-ref refs/remotes/origin/main HEAD"):
        subprocess.run(["git", *words.split()], check=True, capture_output=True)


def example(block):
    kind, text = block.groups()
    if kind == "console":
        line = text.splitlines()[0]
        return f"```console\n{line}\n{output(line.removeprefix('$ '))}```"
    if commands := COMMAND.findall(text) or hooks(text):
        for line in commands:
            output(line)
    elif kind == "yaml":
        following = BLOCK.search(block.string, block.end())
        spec(text, is_shown=following is not None and following[1] == "console")
    elif kind == "python":
        # A new statistic is shown as it would stand in its family's module.
        module = REGRESSION.read_text("utf-8") * text.startswith("@statistic")
        subprocess.run([sys.executable, "-c", module + text], check=True)
    else:
        assert not re.search(r"PASS|FAIL|WEAKER|error\[", text), f"output goes in a console block:\n{text}"
    return block[0]


def hooks(text):
    """The commands that pre-commit would run for this configuration."""
    if not re.search("^repos:", text, re.MULTILINE):
        return []
    entries = {
        each["id"]: each["entry"] for each in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    }
    (repository,) = yaml.safe_load(text)["repos"]
    return [" ".join([entries[hook["id"]], *hook.get("args", ())]) for hook in repository["hooks"]]


def spec(text, is_shown):
    name = found[1] if (found := re.match(r"# (\S+\.yaml)\n", text)) else "spec.yaml"
    written = yaml.load(text, yaml.BaseLoader)
    is_whole = written.keys() & {"requirements", "include"} and len(written) > 1
    if not is_whole:
        sections, keys = (written, {}) if written.keys() <= SECTIONS else ({}, written)
        rest = {"distributions": {"rows": {"data": "rows.csv", **keys}}, "requirements": ["count > 9"]}
        text = yaml.safe_dump(rest | sections, width=1000)
    Path(name).write_text(text, encoding="utf-8")
    if not is_shown:
        output(
            f"safetyspec {'lint' if re.search(r'[ {]data:|(?m:^policy:)', text) else 'check'} {name}",
            codes=(0,),
        )


def output(line, codes=(0, 1, 3)):
    _, *words = shlex.split(os.path.expandvars(line), comments=True)
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8")
    with redirect_stdout(stream), redirect_stderr(stream):
        code = run(words, Stop())
    text = stream.buffer.getvalue().decode()
    assert code in codes, f"{line} gave exit {code}:\n{text}"
    return text


if __name__ == "__main__":
    for each in PAGES:
        if (text := refreshed(each)) != each.read_text("utf-8"):
            each.write_text(text, encoding="utf-8")
