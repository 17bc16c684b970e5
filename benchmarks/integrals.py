"""Questions in three continuous variables beside scipy's nested QUADPACK.

Usage: python benchmarks/integrals.py. Every run is a whole process that answers one question. The peer is
given the limits of integration and the innermost cdf, which safetyspec has to find.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import SAFETYSPEC, measure, table

REPEATS, SECONDS, AGREEMENT = 3, 3, 1e-6

BRAKING = {
    "speed": "normal(mean = 14, sd = 2)",
    "delay": "triangular(low = 0.2, mode = 0.4, high = 1)",
    "gap": "normal(mean = 10 + 1.5 * speed, sd = 4)",
}
PEER = """
from math import erfc, exp, pi, sqrt
from scipy.integrate import nquad
def pdf(z): return exp(-z * z / 2) / sqrt(2 * pi)
def cdf(z): return erfc(-z / sqrt(2)) / 2
def excess(d, s): return (s * d + s * s / 14 - 10 - 1.5 * s) / 4
def weight(d, s): return pdf((s - 14) / 2) / 2 * 2.5 * min((d - 0.2) / 0.2, (1 - d) / 0.6)
def total(f, ranges, *kinks):
    return nquad(f, ranges, opts=[dict(epsabs=0, epsrel=1e-7, points=each) for each in kinks])[0]
def braking(f): return total(lambda d, s: weight(d, s) * f(excess(d, s)), [(0.2, 1), (-6, 34)], [0.4], [14])
"""


class Case(NamedTuple):
    name: str
    laws: dict[str, str]
    question: str
    peer: str


CASES = [
    Case("Braking, a probability", BRAKING, "P(speed * delay + speed^2 / 14 > gap)", "braking(cdf)"),
    Case(
        "Braking, a mean cost",
        BRAKING,
        "E(max(speed * delay + speed^2 / 14 - gap, 0))",
        "braking(lambda z: 4 * (z * cdf(z) + pdf(z)))",
    ),
    Case(
        "An eighth of a ball",
        dict.fromkeys("xyz", "uniform(low = 0, high = 1)"),
        "P(x^2 + y^2 + z^2 < 1)",
        "total(lambda y, x: sqrt(1 - x * x - y * y), [lambda x: (0, sqrt(1 - x * x)), (0, 1)], [], [])",
    ),
    Case(
        "Three exponentials above 30",
        dict.fromkeys("xyz", "exponential(rate = 1)"),
        "P(x + y + z > 30)",
        "total(lambda y, x: exp(-max(x + y, 30)), [(0, 90), (0, 90)], [], [30])",
    ),
]


def main() -> int:
    missed = False
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            spec = Path(folder, "spec.yaml")
            network = {name: {"law": law} for name, law in case.laws.items()}
            spec.write_text(
                json.dumps(
                    {
                        "distributions": {"model": {"network": network}},
                        "requirements": [f"{case.question} <= 0.9"],
                    }
                )
            )
            ours: list[str | Path] = [SAFETYSPEC, "check", spec, "--format", "json"]
            theirs = [sys.executable, "-c", f"{PEER}print({case.peer})"]
            found = json.loads(subprocess.check_output(ours))["specs"][0]["results"][0]["value"]
            expected = float(subprocess.check_output(theirs))
            costs = measure({"safetyspec": ours, "scipy.integrate.nquad": theirs}, REPEATS)
        print(f"## {case.name}: {found:.9g} beside {expected:.9g}\n\n{table(costs)}\n")
        missed |= costs["safetyspec"].wall > SECONDS or not math.isclose(found, expected, rel_tol=AGREEMENT)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
