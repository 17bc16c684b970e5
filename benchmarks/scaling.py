"""Whether ten times the size costs at most ten times the time and the memory: scaling.py [CASE...]."""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SAFETYSPEC, run


def requirements(count):
    claims = (f"  - P(coin = heads) <= {0.6 + nth / (4 * count):.9f}" for nth in range(count))
    return ["distributions: {coin: {pmf: {heads: 0.5, tails: 0.5}}}", "requirements:", *claims]


def counts(groups, outcomes, requirement):
    rows = (f"      - [g{g}, {y}, {1 + (g + y) % 7}]" for g in range(groups) for y in range(outcomes))
    return [
        "distributions:",
        "  d:",
        "    variables: [g, y]",
        "    counts:",
        *rows,
        f"requirements: [{requirement}]",
    ]


def cells(count):
    return counts(count // 100, 100, "I(g; y) <= 1")


def groups(count):
    return counts(count, 2, "{require: P(y) <= 0.9, for_each: g}, gap(P(y) by g) <= 0.9")


def nodes(count):
    table = "{yes: {yes: 0.9, no: 0.1}, no: {yes: 0.2, no: 0.8}}"
    chain = (f"      x{nth}: {{parents: [x{nth - 1}], pmf: {table}}}" for nth in range(1, count))
    first = "      x0: {pmf: {yes: 0.5, no: 0.5}}"
    return [
        "distributions:",
        "  d:",
        "    network:",
        first,
        *chain,
        f"requirements: [P(x{count - 1}) <= 0.9]",
    ]


def worlds(count):
    values = ", ".join(f"{nth / count:.6f}" for nth in range(count))
    coin = "distributions: {coin: {pmf: {heads: p, tails: rest}}}"
    return [f"possibilities: {{p: {{possible: [{values}]}}}}", coin, "requirements: [P(heads) <= 1]"]


def write_spec(lines, count):
    Path("specs").mkdir()
    Path("specs/main.yaml").write_text("\n".join(lines(count)))


def write_job(name, usual, count):
    import jobs
    import numpy as np

    jobs.JOBS[name](np.random.default_rng(0), count / usual)


MODELS = {requirements: 1_000, cells: 10_000, nodes: 1_000, groups: 1_000, worlds: 10_000}
# Those of jobs.py, each with the size to start from, and its size at a scale of 1.
DATA = {"columns": (100, 500), "specs": (100, 100), "distributions": (100, 200)}
CASES = {
    **{lines.__name__: (partial(write_spec, lines), size) for lines, size in MODELS.items()},
    **{name: (partial(write_job, name, usual), size) for name, (size, usual) in DATA.items()},
}


def cost(write, count):
    with TemporaryDirectory() as folder, chdir(folder):
        with ProcessPoolExecutor(1) as pool:  # or the data would count towards the check's peak memory
            pool.submit(write, count).result()
        return run([SAFETYSPEC, "check", "specs"])


def main():
    print("| | Size | Wall (s) | At ten times that | Ratio | Peak (MiB) | At ten times that |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or CASES:
        write, size = CASES[name]
        small, large = cost(write, size), cost(write, 10 * size)
        times = f"{small.wall:.1f} | {large.wall:.1f} | {large.wall / small.wall:.1f}"
        print(
            f"| {name} | {size:,} | {times} | {small.mebibytes:,.0f} | {large.mebibytes:,.0f} |", flush=True
        )


if __name__ == "__main__":
    main()
