"""Every statistic, written once as a function of what a model answers. Each module is one family."""

from safetyspec.statistics import (
    classes,
    distances,
    divergences,
    independence,
    information,
    moments,
    predictions,
    probability,
    ranking,
    regression,
    structure,
)
from safetyspec.statistics.registry import STATISTICS

FAMILIES = (
    probability,
    moments,
    information,
    divergences,
    distances,
    predictions,
    ranking,
    classes,
    regression,
    independence,
    structure,
)

__all__ = ["FAMILIES", "STATISTICS"]
