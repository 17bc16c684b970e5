"""Every statistic, written once as a function of what a model answers. Each module is one family."""

from safetyspec.statistics import (
    divergences,
    independence,
    information,
    moments,
    predictions,
    probability,
    structure,
)
from safetyspec.statistics.registry import STATISTICS

FAMILIES = (probability, moments, information, divergences, predictions, independence, structure)

__all__ = ["FAMILIES", "STATISTICS"]
