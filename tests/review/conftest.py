import json
from pathlib import Path

import pytest
import yaml

from safetyspec.cli.endings import run
from safetyspec.cli.signals import Stop


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.fixture
def write():
    def save(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False, width=10**6)
        path.write_text(text, encoding="utf-8")
        return name

    return save


@pytest.fixture
def shell(capsys):
    """Runs a command, and gives its exit code and all that it printed."""
    return lambda *words: (run(words, Stop()), "".join(capsys.readouterr()))


@pytest.fixture
def report(capsys):
    """Runs a command, and gives its exit code and its JSON report."""
    return lambda *words: (run([*words, "--format", "json"], Stop()), json.loads(capsys.readouterr().out))
