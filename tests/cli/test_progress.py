import io
import threading

import pytest

from safetyspec.cli import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_long_work_shows_its_step_on_a_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "PATIENCE", 0)
    polled = threading.Event()
    with (
        progress.watched("checking") as activity,
        activity.step("[bold]\x07.csv", lambda: polled.set() or 0.25),
    ):
        assert polled.wait(30)
    assert "[bold]\\x07.csv" in terminal.getvalue()
    assert "25%" in terminal.getvalue()


@pytest.mark.parametrize(("stream", "patience"), [(Terminal, 60), (io.StringIO, 0)])
def test_quick_work_and_pipes_get_nothing(monkeypatch, stream, patience):
    monkeypatch.setattr("sys.stderr", errors := stream())
    monkeypatch.setattr(progress, "PATIENCE", patience)
    with progress.watched("checking"):
        threading.Event().wait(0.1)
    assert errors.getvalue() == ""
