"""Whether each limit is refused within 5 seconds and 3 GiB, and whether ordinary checks fit in that memory.

Linux only, as other systems do not enforce a cap on the address space.
"""

import json
import resource
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path

from measure import SAFETYSPEC

CAP = 3 * 2**30
SECONDS = 5
COIN = "distributions: {coin: {pmf: {heads: 0.5, tails: 0.5}}}\n"
SMALL = COIN + "requirements: [P(heads) <= 1]\n"
MANY = 5_100_000


def aliases():
    levels = (f"  a{nth}: &a{nth} [{', '.join([f'*a{nth - 1}'] * 10)}]\n" for nth in range(1, 9))
    return SMALL + "metadata:\n  a0: &a0 x\n" + "".join(levels)


def spec(distribution, requirement, **sections):
    return json.dumps({"distributions": {"d": distribution}, "requirements": [requirement], **sections})


def worlds():
    unknowns = {f"u{nth}": {"possible": list(range(10))} for nth in range(6)}
    return spec({"pmf": {"yes": 0.5, "no": 0.5}}, f"{' + '.join(unknowns)} <= 99", possibilities=unknowns)


def declared_cells():
    variables = {f"x{nth}": ["yes", "no"] for nth in range(28)}
    return spec({"variables": variables, "pmf": "uniform"}, "P(x0) <= 1")


def inferred_cells():
    """Each pair of 28 roots has an observed child, so no order of elimination avoids a table of all 28."""
    coin = {"yes": 0.5, "no": 0.5}
    table = {"yes": {"yes": {"yes": 0.9, "no": 0.1}, "no": coin}, "no": {"yes": coin, "no": coin}}
    roots = {f"x{nth}": {"pmf": coin} for nth in range(28)}
    children = {a + b: {"parents": [a, b], "pmf": table} for a, b in combinations(roots, 2)}
    halves = (" and ".join(list(children)[start::20]) for start in range(20))
    return spec({"network": roots | children}, f"P(x0 | ({') and ('.join(halves)})) <= 1")


def counts(groups, requirement):
    rows = [[f"g{nth // 2}", nth % 2, 1 + nth % 7] for nth in range(2 * groups)]
    return spec({"variables": ["g", "y"], "counts": rows}, requirement)


def data(requirement):
    return spec({"data": "rows.csv", "label": "y", "prediction": "p"}, requirement)


REFUSED = {
    "21 MB": lambda: SMALL + "# padding\n" * 2_200_000,
    "YAML nested deep": lambda: SMALL + "metadata: " + "[" * 100_000 + "]" * 100_000,
    "an expression nested deep": lambda: COIN + f"requirements: [{'(' * 100_000}1{')' * 100_000} <= 1]",
    "nodes, by aliases": aliases,
    "nodes, in brackets": lambda: SMALL + "metadata: [" + "1, " * MANY + "1]",
    "nodes, one a line": lambda: SMALL + "metadata:\n" + "- 1\n" * MANY,
    "nodes, in rows": lambda: SMALL + "metadata:\n" + "  - [a, b, 1]\n" * (MANY // 4),
    "nodes, in JSON": lambda: '{"metadata": [' + '{"a":1},' * (MANY // 3) + "1]}",
    "worlds": worlds,
    "groups in a table": lambda: counts(10_001, {"require": "P(y) <= 0.9", "for_each": "g"}),
    "groups in data": lambda: data({"require": "accuracy >= 0.1", "for_each": "id"}),
    "groups in a gap": lambda: data("gap(accuracy by id) <= 0.9"),
    "cells, declared": declared_cells,
    "cells, in inference": inferred_cells,
}
ORDINARY = {
    "a small table": lambda: SMALL,
    "200,000 rows of data": lambda: data({"require": "accuracy >= 0.1", "for_each": "g", "confidence": 0.95}),
}


def check(path):
    """The exit code, the CPU time and the first error of a check under the cap."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [SAFETYSPEC, "check", "--format", "json", path],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    found = json.loads(done.stdout)["specs"][0]["diagnostics"]
    return done.returncode, seconds, next((each["message"] for each in found if each["level"] == "error"), "")


def main():
    print("| | Exit | CPU (s) | Message |\n|---|--:|--:|---|")
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        rows = (f"r{nth},g{nth % 5},{nth % 2},{nth % 3 % 2}\n" for nth in range(200_000))
        Path(folder, "rows.csv").write_text("id,g,y,p\n" + "".join(rows))
        path = Path(folder, "spec.yaml")
        for name, write in (REFUSED | ORDINARY).items():
            path.write_text(write())
            code, seconds, message = check(path)
            print(f"| {name} | {code} | {seconds:.2f} | {message} |", flush=True)
            as_expected = code == 2 and "limit" in message if name in REFUSED else code == 0
            if seconds > SECONDS or not as_expected:
                missed.append(name)
    if missed:
        sys.exit(f"missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
