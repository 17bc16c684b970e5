"""Stand in for the modules of `inference`, so that a check without confidence loads none of them.

Each is loaded when one of its functions is first called. Import anything else from the module itself.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from safetyspec.statistics.inference import agreement as agreement
    from safetyspec.statistics.inference import binomial as binomial
    from safetyspec.statistics.inference import curves as curves
    from safetyspec.statistics.inference import dirichlet as dirichlet
    from safetyspec.statistics.inference import divergence as divergence
    from safetyspec.statistics.inference import fits as fits
    from safetyspec.statistics.inference import moments as moments
    from safetyspec.statistics.inference import order as order
    from safetyspec.statistics.inference import ranges as ranges
    from safetyspec.statistics.inference import scores as scores
else:

    class _Deferred:
        def __init__(self, name: str) -> None:
            self._module = f"safetyspec.statistics.inference.{name}"

        def __getattr__(self, name: str) -> Callable[..., object]:
            if name.startswith("_"):
                raise AttributeError(name)
            return lambda *values, **named: getattr(import_module(self._module), name)(*values, **named)

    agreement, binomial, curves = map(_Deferred, ("agreement", "binomial", "curves"))
    dirichlet, divergence, fits = map(_Deferred, ("dirichlet", "divergence", "fits"))
    moments, order, ranges, scores = map(_Deferred, ("moments", "order", "ranges", "scores"))
