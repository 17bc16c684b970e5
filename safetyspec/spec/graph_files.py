"""Read the DOT and dagitty files that a draft names, so that later steps see arrows as if written out."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from safetyspec.core.diagnostics import Log
from safetyspec.core.results import Input
from safetyspec.spec.draft import Draft, Graph
from safetyspec.syntax.text import decode


def with_graph_files(draft: Draft, read: Callable[[Path], bytes], log: Log) -> Draft:
    """Fill in each graph from its file. One whose file has a fault is logged, and marked as broken."""
    distributions, inputs, broken = [], list(draft.inputs), dict(draft.broken)
    for declared in draft.distributions:
        if not isinstance(declared.body, Graph) or (file := declared.body.file) is None:
            distributions.append(declared)
            continue
        from safetyspec.syntax.dot import parse_graph

        broken[declared.name] = "distributions"
        with log.attempt(file.span):
            raw = read(file.path)
            chains = tuple(parse_graph(decode(raw), file.text))
            distributions.append(replace(declared, body=Graph(chains, (file.span,) * len(chains), file)))
            inputs.append(Input(file.path.as_posix(), len(raw), hashlib.sha256(raw).hexdigest()))
            del broken[declared.name]
    return replace(draft, distributions=tuple(distributions), inputs=tuple(inputs), broken=broken)
