"""Name a cell of a joint distribution in a report, without any value that may identify someone."""

import numpy as np

from safetyspec.core.joint import Joint
from safetyspec.core.outcomes import are_private
from safetyspec.core.terms import Variable


def redacted(variable: Variable, value: float, joint: Joint, axis: int) -> str:
    """Format a value of the variable on one axis of a joint, unless its values may be private."""
    if variable.outcomes is not None:
        is_private = variable.outcomes.private
    else:
        rows = None if joint.counts is None else int(joint.counts.sum())
        is_private = rows is not None and are_private(len(np.unique(joint.keys[:, axis])), rows)
    return "(not shown)" if is_private else variable.label(value)
