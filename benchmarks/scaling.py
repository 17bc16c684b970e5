"""Whether ten times the requirements, cells, nodes, groups or worlds costs about ten times as much."""

import tempfile
from pathlib import Path

from measure import SAFETYSPEC, measure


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


SIZES = {requirements: 1_000, cells: 10_000, nodes: 1_000, groups: 1_000, worlds: 10_000}


def main():
    print("| | Size | CPU (s) | At ten times that (s) | Ratio |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for write, size in SIZES.items():
            commands = {}
            for count in (size, 10 * size):
                path = Path(folder, f"{count}.yaml")
                path.write_text("\n".join(write(count)))
                commands[str(count)] = [SAFETYSPEC, "check", path]
            small, large = (cost.cpu for cost in measure(commands, repeats=1).values())
            print(
                f"| {write.__name__} | {size:,} | {small:.2f} | {large:.2f} | {large / small:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
