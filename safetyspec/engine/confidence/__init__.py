"""Claims about the population behind a sample.

Each statistic of a sample is read with its confidence interval as its reach, so that arithmetic, comparisons,
verdicts and worlds work on it as on any number that is known only within bounds.
"""

from safetyspec.engine.confidence.evaluator import setting_for
from safetyspec.engine.confidence.wording import qualified

__all__ = ["qualified", "setting_for"]
