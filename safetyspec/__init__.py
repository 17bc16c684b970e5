"""Check a machine learning system against a written safety specification.

report = safetyspec.check("spec.yaml", data={"holdout": frame})
report.raise_for_verdict()
"""

from importlib import import_module
from typing import TYPE_CHECKING

from safetyspec.core.version import VERSION

__all__ = ["Findings", "Report", "SpecError", "check", "compare", "explain", "plan", "sweep"]
__version__ = VERSION

# The module in `api` of each name that is not in `public`.
_MODULES = {
    "Findings": "findings",
    "compare": "comparing",
    "explain": "explaining",
    "plan": "planning",
    "sweep": "sweeping",
}

if TYPE_CHECKING:
    from safetyspec.api.comparing import compare
    from safetyspec.api.explaining import explain
    from safetyspec.api.findings import Findings
    from safetyspec.api.planning import plan
    from safetyspec.api.public import Report, SpecError, check
    from safetyspec.api.sweeping import sweep
else:
    # Loaded on first use, because the command line imports this package before it knows what it needs.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"safetyspec.api.{_MODULES.get(name, 'public')}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
