"""Runs the `$ safetyspec …` commands in the README and the manual, and writes their output in: `make docs`.

A command runs beside `specs/`, and `spec.yaml` is the last YAML block above it. The tests run them too.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs" / "tutorial.md"]
BLOCK = re.compile(r"```(yaml|console)\n(.*?)```", re.S)


def refreshed(page):
    """The text of the page, with the output that its commands give today."""
    settings = os.environ | {"COLUMNS": "80", "NO_COLOR": "1", "PYTHONUTF8": "1"}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "specs", Path(folder, "specs"))

        def run(block):
            kind, text = block.groups()
            if kind == "yaml":
                Path(folder, "spec.yaml").write_text(text, encoding="utf-8")
                return block[0]
            line = text.splitlines()[0]
            command = [sys.executable, "-m", *shlex.split(line.removeprefix("$ "))]
            done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, encoding="utf-8")
            return f"```console\n{line}\n{done.stdout}{done.stderr}```"

        return BLOCK.sub(run, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for each in PAGES:
        each.write_text(refreshed(each), encoding="utf-8")
