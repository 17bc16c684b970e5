"""Wide fault trees, and an independence over an interval, each beside the start-up of a small network.

Usage: python benchmarks/models.py. Every run is a whole process, whose answer is held against a closed form.
"""

import json
import math
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from typing import NamedTuple

from measure import SAFETYSPEC, measure, table

REPEATS, CHANCE = 3, 0.001


class Case(NamedTuple):
    name: str
    spec: dict[str, object]
    value: float
    seconds: float  # of CPU that it may take beyond start-up


def gate(inputs: int, least: int, seconds: float) -> Case:
    """Build a gate that fails when at least so many of its inputs do."""
    nodes: dict[str, object] = {
        f"e{index}": {"pmf": {"yes": CHANCE, "no": "rest"}} for index in range(inputs)
    }
    nodes["top"] = {"equals": " or ".join(nodes) if least == 1 else f"{' + '.join(nodes)} >= {least}"}
    spec = {"distributions": {"plant": {"network": nodes}}, "requirements": ["P(top) <= 0.9"]}
    chances = (
        math.comb(inputs, k) * CHANCE**k * (1 - CHANCE) ** (inputs - k) for k in range(least, inputs + 1)
    )
    return Case(f"{least} out of {inputs}", dict(spec), sum(chances), seconds)


def independence() -> Case:
    """Build a table of 8 cells, polynomials in one interval, in which a and b are independent given c."""

    def cell(c: int, a: int, b: int) -> list[object]:
        chances = ("0.3", "p", "p^2") if c else ("0.3", "0.4", "p")
        factors = (
            each if is_yes else f"(1 - {each})" for each, is_yes in zip(chances, (c, a, b), strict=True)
        )
        return [c, a, b, " * ".join(factors)]

    cells = [cell(*key) for key in product((0, 1), repeat=3)]
    spec = {
        "possibilities": {"p": {"between": [0.1, 0.6]}},
        "distributions": {"table": {"variables": ["c", "a", "b"], "pmf": cells}},
        "requirements": ["independent(a; b | c)"],
    }
    return Case("Independence in 8 cells", dict(spec), 0, 1)


def main() -> int:
    start_up, *cases = gate(2, 1, 0), gate(200, 1, 1), gate(50, 3, 1), independence()
    commands: dict[str, list[str | Path]] = {}
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        for index, case in enumerate((start_up, *cases)):
            (spec := Path(folder, f"{index}.yaml")).write_text(json.dumps(case.spec))
            commands[case.name] = [SAFETYSPEC, "check", spec, "--format", "json"]
            found = json.loads(subprocess.check_output(commands[case.name]))["specs"][0]["results"][0]
            missed |= not math.isclose(found["value"], case.value, rel_tol=1e-9)
        costs = measure(commands, REPEATS)
    print(table(costs))
    return int(
        missed or any(costs[each.name].cpu - costs[start_up.name].cpu > each.seconds for each in cases)
    )


if __name__ == "__main__":
    sys.exit(main())
