"""Faults in a spec that is well-formed."""

from collections.abc import Sequence

from safetyspec.core.diagnostics import Log
from safetyspec.core.results import Result
from safetyspec.spec.parts import Spec


def review(spec: Spec, log: Log, results: Sequence[Result] | None = None) -> None:
    """Log the findings. `check` passes its results, and `lint` has none."""
    read = {name for requirement in spec.requirements for name in requirement.harms}
    for harm in spec.draft.harms:
        if harm.name not in read:
            log.warn("uncovered-harm", f"no requirement reads the harm {harm.name}", harm.span)
