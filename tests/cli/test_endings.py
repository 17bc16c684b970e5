"""Bugs, signals and streams that fail: none gives exit 0, a traceback or a stale report."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from safetyspec.cli.endings import run
from safetyspec.cli.signals import Stop

COMMAND = [sys.executable, "-m", "safetyspec", "check"]
GREEN_REPORT = '{"report_version": 1, "tool": {"name": "safetyspec"}, "verdict": "pass"}'


def verdict_in(file):
    return json.loads(Path(file).read_text())["verdict"]


@pytest.mark.parametrize("error", [KeyError("two\nlines"), EOFError(), BaseException("panic"), SystemExit(0)])
def test_a_bug_is_one_line_and_exit_4(cli, monkeypatch, error):
    def crash(*args):
        raise error

    monkeypatch.setattr("safetyspec.api.checking.check_all", crash)
    ending = cli("check pass.yaml -o report.json")
    assert (ending.code, ending.out, verdict_in("report.json")) == (4, "", "error")
    assert len(ending.err.strip().splitlines()) == 1
    assert type(error).__name__ in ending.err
    assert "Traceback" in cli("check pass.yaml -v").err


@pytest.mark.parametrize(
    ("error", "code", "words"),
    [
        (MemoryError(), "out-of-memory", "not enough memory"),
        (OSError(28, "No space left on device", "spill"), "system-error", 'no space left on device: "spill"'),
        (BrokenPipeError(32, "Broken pipe"), "system-error", "broken pipe"),
        (OSError("Out of handles"), "system-error", "out of handles"),
    ],
)
def test_a_failing_machine_is_exit_2_and_no_bug(cli, monkeypatch, error, code, words):
    def crash(*args):
        raise error

    monkeypatch.setattr("safetyspec.api.checking.check_all", crash)
    ending = cli("check pass.yaml -o report.json")
    assert (ending.code, verdict_in("report.json")) == (2, "error")
    assert ending.err.startswith(f"error[{code}]")
    assert ending.err.strip().endswith(words)


@pytest.mark.parametrize(
    ("number", "code"),
    [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGKILL, -9)],
)
def test_a_signal_leaves_no_green_report(number, code):
    Path("report.json").write_text(GREEN_REPORT)
    os.mkfifo("slow.yaml")
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    process = subprocess.Popen([*COMMAND, "slow.yaml", "-o", "report.json"], stderr=subprocess.PIPE)
    signal.signal(signal.SIGHUP, inherited)
    with Path("slow.yaml").open("w"):  # returns once the check is reading its spec
        process.send_signal(number)
    assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, verdict_in("report.json")) == (code, "error")


def test_a_signal_decides_whatever_a_library_makes_of_it(monkeypatch):
    def interrupted(*args):
        stop.signal = signal.SIGINT
        raise RuntimeError("query interrupted")

    monkeypatch.setattr("safetyspec.api.checking.check_all", interrupted)
    stop = Stop()
    assert run(["check", "pass.yaml"], stop) == 130


def test_a_bug_in_a_report_is_exit_4_too(cli, monkeypatch):
    monkeypatch.setattr("safetyspec.reports.json.render", None)
    assert cli("check pass.yaml --format json").code == 4


@pytest.mark.parametrize("word", ["pass.yaml", "--help"])
def test_a_closed_pipe_ends_in_silence(word):
    reader, writer = os.pipe()
    os.close(reader)
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run([*COMMAND, word], stdout=writer, stderr=subprocess.PIPE, env=buffered)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_is_an_error():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*COMMAND, "pass.yaml", "-o", "r.json"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, verdict_in("r.json")) == (2, "pass")
    assert (
        done.stderr
        == "error[unwritable-output]: cannot write to standard output: no space left on\n  device\n"
    )


def test_a_small_check_on_an_ascii_stream_loads_only_what_it_needs():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "fail.yaml"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert (done.returncode, done.stdout.isascii(), "yaml" in loaded) == (1, True, True)
    assert not loaded & {"scipy", "duckdb", "rich.console", "xml", "safetyspec.reports.html.markup"}
