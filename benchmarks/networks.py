"""Posterior queries on published networks beside pyAgrum, and separation claims on large graphs.

Usage: python benchmarks/networks.py FOLDER, where FOLDER holds munin, link and pathfinder as .bif.gz from
the bnlearn repository. Every run is a whole process that loads the network and answers all the queries.
With 20 observations, pyAgrum needs minutes and about 12 GiB.
"""

import gzip
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import SAFETYSPEC, measure, table

from safetyspec.models.network import bif
from safetyspec.models.network.published import PublishedNetwork

REPEATS = 5
QUERIES = 100
AGREEMENT = 1e-5  # pyAgrum reads probabilities in single precision and does not scale rounded rows
NODES, CLAIMS = 10_000, 1_000


class Case(NamedTuple):
    network: str
    observations: int
    time: float = 1  # the most of pyAgrum's to take
    memory: float | None = None  # likewise
    repeats: int = REPEATS


CASES = [Case("munin", 3), Case("link", 3), Case("pathfinder", 3), Case("link", 20, 0.5, 0.25, repeats=1)]

# A fresh engine with one target lets pyAgrum prune the network to the query.
PYAGRUM = """
import json, sys
import pyagrum
network, answers = pyagrum.loadBN(sys.argv[1]), []
for (node, state), *observed in json.load(open(sys.argv[2])):
    engine = pyagrum.LazyPropagation(network)
    engine.setEvidence(dict(observed))
    engine.addTarget(node)
    answers.append(engine.posterior(node)[{node: state}])
with open(sys.argv[3], "w") as file:
    json.dump(answers, file)
"""


def queries(network: PublishedNetwork, observations: int) -> list[list[tuple[str, str]]]:
    """A target and its observations, each from one draw of the network so that they can occur together."""
    rng, drawn = random.Random(0), []
    tables = {name: node.table().value for name, node in network.nodes.items()}
    for _ in range(QUERIES):
        draw: dict[str, int] = {}
        for name in network.graph.order:
            row = tables[name][tuple(draw[parent] for parent in network.graph.parents[name])]
            (draw[name],) = rng.choices(range(len(row)), row)
        names = rng.sample(list(draw), 1 + observations)
        drawn.append([(name, list(network.nodes[name].states)[draw[name]]) for name in names])
    return drawn


def write_spec(path: Path, distribution: str, claims: list[str]) -> Path:
    requirements = "".join(f"  q{index}: {claim}\n" for index, claim in enumerate(claims))
    path.write_text(f"distributions:\n  model:\n    {distribution}\nrequirements:\n{requirements}")
    return path


def posteriors(folder: Path, scratch: Path, case: Case) -> None:
    name, observations, time, memory, repeats = case
    file, questions, answers = scratch / f"{name}.bif", scratch / "queries.json", scratch / "answers.json"
    file.write_bytes(gzip.decompress((folder / f"{name}.bif.gz").read_bytes()))
    drawn = queries(bif.parse(file.read_text(), file.name), observations)
    questions.write_text(json.dumps(drawn))
    events = [[f'{node} = "{state}"' for node, state in query] for query in drawn]
    claims = [f"P({target} | {', '.join(observed)}) > 0" for target, *observed in events]
    spec = write_spec(scratch / "posteriors.yaml", f"network: {file.name}", claims)
    ours, peer = [SAFETYSPEC, "check", spec], [sys.executable, "-c", PYAGRUM, file, questions, answers]
    costs = measure({"safetyspec": ours, "pyAgrum": peer}, repeats)

    report = json.loads(subprocess.check_output([*ours, "--format", "json"]))
    pairs = zip(report["specs"][0]["results"], json.loads(answers.read_text()), strict=True)
    gap = max(abs(result["value"] - answer) for result, answer in pairs)
    if gap > AGREEMENT:
        sys.exit(f"{name}: an answer differs from pyAgrum's by {gap:.2g}")
    wall, cpu, peak = (mine / its for mine, its in zip(*costs.values(), strict=True))
    print(f"\n## {name}: {QUERIES} queries with {observations} observations\n\n{table(costs)}\n")
    print(f"Of pyAgrum's: {wall:.2f} of the time (target {time}), {cpu:.2f} of the CPU, ", end="")
    print(f"{peak:.2f} of the memory{f' (target {memory})' if memory else ''}. Answers agree to {gap:.0e}.")


def separations(scratch: Path) -> None:
    rng, commands = random.Random(0), {}
    shapes = {
        "chain": lambda node: {node - 1},
        "ladder": lambda node: {node - 2, node - 1 if node % 2 else -1},
        "random": lambda node: {rng.randrange(node), rng.randrange(node)},
    }
    for shape, parents in shapes.items():
        arrows = [
            f"n{parent} -> n{node}" for node in range(1, NODES) for parent in parents(node) if parent >= 0
        ]
        claims = [
            "separated(n{}; n{} | n{}, n{})".format(*rng.sample(range(NODES), 4)) for _ in range(CLAIMS)
        ]
        graph = "graph:" + "".join(f"\n      - {arrow}" for arrow in arrows)
        commands[shape] = [SAFETYSPEC, "check", write_spec(scratch / f"{shape}.yaml", graph, claims)]
    print(f"\n## {CLAIMS:,} separation claims on {NODES:,} nodes\n")
    print(table(measure(commands, REPEATS)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for case in CASES:
            posteriors(Path(sys.argv[1]), Path(scratch), case)
        separations(Path(scratch))
