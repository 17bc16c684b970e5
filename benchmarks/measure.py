"""Time whole processes side by side, taking turns so that a busy machine slows them all alike."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

SAFETYSPEC = str(Path(sys.executable).with_name("safetyspec"))
VERDICT_EXITS = (0, 1, 3)


class Cost(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float


def run(command: Sequence[str | Path]) -> Cost:
    # Without cached bytecode, an editable install would be timed compiling itself.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    wall = time.perf_counter() - start
    if process.returncode not in (VERDICT_EXITS if str(command[0]) == SAFETYSPEC else (0,)):
        raise subprocess.CalledProcessError(process.returncode, command)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)


def measure(commands: Mapping[str, Sequence[str | Path]], repeats: int) -> dict[str, Cost]:
    """The median cost of each command."""
    rounds = [{label: run(command) for label, command in commands.items()} for _ in range(repeats)]
    return {
        label: Cost(*map(median, zip(*(costs[label] for costs in rounds), strict=True))) for label in commands
    }


def table(costs: Mapping[str, Cost]) -> str:
    """The costs as Markdown."""
    rows = (f"| {label} | {c.wall:.2f} | {c.cpu:.2f} | {c.mebibytes:,.0f} |" for label, c in costs.items())
    return "\n".join(["| | Wall (s) | CPU (s) | Peak (MiB) |", "|---|--:|--:|--:|", *rows])
