"""Named probability laws, and the numerical methods that turn a question about one into finite sums.

Each law (`base`, `families`) is an increasing function of a standard variable (`standard`), whose tails are
kept as logarithms. A question is answered in three steps:

1. `solve` inverts each comparison into thresholds on the variable, by algebra or else by root finding.
2. `pieces` cuts the real line at the thresholds, and takes each interval's mass from the smaller tail.
3. For a mean, `points` lays tanh-sinh nodes in each interval, and `integrate` sums over them.

For example, P(2x + 1 > 5) of an exponential x with rate 0.5 is the mass above 2, which is exp(−1):

>>> from safetyspec.core.number import Number
>>> from safetyspec.core.terms import Column, apply
>>> from safetyspec.models.law import families, pieces, solve
>>> law = families.Exponential(rate=Number.exact(0.5))
>>> event = apply(">", apply("+", apply("*", 2, Column("x")), 1), 5)
>>> threshold = solve.Solver({"x": solve.Domain.of([law])}, forks=True).split(event).edge
>>> threshold.value
2.0
>>> intervals, _ = pieces.cut([Number.stack([threshold.number])])
>>> pieces.masses(law, intervals).value.round(4).tolist()
[0.6321, 0.3679]
"""
