"""Integrals over several variables with laws, for questions that cannot take them one at a time.

A `problem.Problem` has no discrete nodes left. It is solved in four steps:

1. `gaussian` replaces jointly normal variables by as few independent ones as the question needs.
2. `problem.pinned` turns each observed value into a density.
3. `decomposition` orders the variables, and finds where each must be cut for the rest to be smooth.
4. `quadrature` takes the mass of each piece from the cdf, and lays tanh-sinh points inside it.

For example, an exponential with rate 2 exceeds one with rate 0.5 with probability 0.5 / 2.5:

>>> import numpy as np
>>> from safetyspec.core.terms import Column, Constant, apply
>>> from safetyspec.models.integration import problem, quadrature
>>> from safetyspec.models.law.base import LawCall
>>> from safetyspec.models.law.families import Exponential
>>> laws = [(name, LawCall(Exponential, (Constant(rate),))) for name, rate in [("x", 0.5), ("y", 2.0)]]
>>> question = problem.Problem(tuple(laws), keys=(apply(">", Column("y"), Column("x")),))
>>> with np.errstate(all="ignore"):
...     quadrature.integrate(question).mass.value.round(9).tolist()
[0.8, 0.2]
"""
