"""Exact inference in Bayesian networks whose nodes are tables, laws and equations.

The method is discretisation for each question, followed by variable elimination:

1. `world` fills in the unknowns, which gives every node its numbers.
2. `cut` replaces each law by a discrete node that says which interval between the question's thresholds it
   falls in. Where a child's pmf is a function of the law, a second node picks a quadrature point.
3. `models.network` eliminates the variables of that discrete network.
4. `means` doubles the quadrature points until the answer converges.

A question that couples several laws, in a comparison or through a law's arguments, has no such intervals.
`mixture` enumerates its discrete nodes instead, and leaves each case to `models.integration`.

`network.NetworkDistribution` is the entry point.
`null_events` restores outcomes of probability 0, `extremes` finds a minimum or a maximum, `order` ranks, and
`tails` finds quantiles and the means beyond them, from the `components` of a plain mixture where it can.

For example, a wait is exponential with rate 1 or 2, as a fair coin decides. Its one threshold cuts it in
two, and P(wait > 1) is (exp(−1) + exp(−2)) / 2:

>>> from safetyspec.core.graph import Graph
>>> from safetyspec.core.model import Condition
>>> from safetyspec.core.terms import Column, Constant, apply
>>> from safetyspec.models.hybrid.network import NetworkDistribution
>>> from safetyspec.models.hybrid.nodes import LawNode, PmfNode
>>> from safetyspec.models.law.base import LawCall
>>> from safetyspec.models.law.families import Exponential
>>> laws = [LawCall(Exponential, (Constant(rate),)) for rate in (1.0, 2.0)]
>>> nodes = {
...     "coin": PmfNode(span=None, size=2, parents=(), terms=[Constant(0.5)] * 2),
...     "wait": LawNode(span=None, size=None, parents=("coin",), calls=laws),
... }
>>> network = NetworkDistribution(Graph({"coin": (), "wait": ("coin",)}), nodes).model(lambda term: term)
>>> network.joint([apply(">", Column("wait"), 1)], Condition()).p.value.round(4).tolist()
[0.7484, 0.2516]
"""
