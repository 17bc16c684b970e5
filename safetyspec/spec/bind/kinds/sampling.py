"""Derive the sampling design of a `data` distribution from its declarations alone."""

import math
from collections.abc import Mapping

from safetyspec.core import outcomes
from safetyspec.core.sampling import SamplingDesign
from safetyspec.models.data.columns import Declaration
from safetyspec.models.data.source import identity
from safetyspec.spec import draft


def design_of(declared: draft.Distribution, declarations: Mapping[str, Declaration]) -> SamplingDesign:
    assert isinstance(declared.body, draft.Data)
    cluster, weight = declared.body.cluster, declared.body.weight
    by_identity = {identity(name): each for name, each in declarations.items()}
    return SamplingDesign(
        cluster=tuple(name.text for name in cluster.by) if cluster else (),
        largest=(cluster and cluster.largest) or 1,
        weight=weight.text if weight else None,
        heaviest=_maximum(by_identity.get(identity(weight.text), Declaration())) if weight else 1.0,
        looks=declared.looks,
    )


def _maximum(declared: Declaration) -> float:
    if declared.between is not None:
        return declared.between[1]
    numbers = map(outcomes.number, declared.outcomes.names if declared.outcomes else ())
    return max((each for each in numbers if each is not None), default=math.inf)
