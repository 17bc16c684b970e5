"""Check a machine learning system against a written safety specification.

report = safetyspec.check("spec.yaml", data={"holdout": frame})
report.raise_for_verdict()
"""

from typing import TYPE_CHECKING

from safetyspec.core.version import VERSION

__all__ = ["Report", "SpecError", "check"]
__version__ = VERSION

if TYPE_CHECKING:
    from safetyspec.api.public import Report, SpecError, check
else:
    # Loaded on first use, because the command line imports this package before it knows what it needs.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from safetyspec.api import public

        return getattr(public, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
