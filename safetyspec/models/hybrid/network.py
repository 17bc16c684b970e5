"""A network that is written in a spec, with tables, laws and equations. A `law` alone is one of one node."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property

import numpy as np

from safetyspec.core import functions
from safetyspec.core.diagnostics import Fault
from safetyspec.core.graph import Graph
from safetyspec.core.joint import Joint, Undefined, impossible
from safetyspec.core.model import Condition, Distribution, Model, Placements, RankSum, Resolve
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Constant, Term, apply, columns, minus
from safetyspec.models.hybrid import mixture, order, validity
from safetyspec.models.hybrid.components import tightened
from safetyspec.models.hybrid.cut import Cut, Question, pin
from safetyspec.models.hybrid.extremes import extremes
from safetyspec.models.hybrid.means import mean, resolved, settled
from safetyspec.models.hybrid.nodes import LawNode, Node, PmfNode, parameters
from safetyspec.models.hybrid.null_events import with_null_outcome
from safetyspec.models.hybrid.tails import Tail
from safetyspec.models.hybrid.world import Structure, World
from safetyspec.models.integration.decomposition import read_as_numbers
from safetyspec.models.law.algebra import Unlisted, Unsolvable, inverse, summands
from safetyspec.models.law.own import OwnLaw
from safetyspec.models.law.pieces import floored
from safetyspec.models.law.standard import Smooth
from safetyspec.models.rows import Rows
from safetyspec.models.table import Table


class NetworkDistribution(Distribution):
    def __init__(self, graph: Graph, nodes: Mapping[str, Node]) -> None:
        self._graph, self._nodes, self._structure = graph, nodes, Structure(graph.order, nodes)
        found = {name: parameters(node.terms) for name, node in nodes.items()}
        self._parameters = {name: terms for name, terms in found.items() if terms}

    def parameters(self, columns: frozenset[str]) -> Iterable[Term]:
        if not self._parameters:
            return ()
        ancestors = self._graph.ancestors(columns & self._nodes.keys())
        return dict.fromkeys(
            term for name, terms in self._parameters.items() if name in ancestors for term in terms
        )

    def factors(self, columns: frozenset[str]) -> tuple[Sequence[Sequence[Term]], Iterable[Term]]:
        names = self._parameters.keys() & self._graph.ancestors(columns & self._nodes.keys())
        whole = {
            name for name in names if isinstance(node := self._nodes[name], PmfNode) and node.needs_no_scaling
        }
        others = [term for name in names - whole for term in self._parameters[name]]
        return [self._nodes[name].terms for name in whole], others

    def takes_batches(self, columns: frozenset[str]) -> bool:
        mixed = self._structure.mixed & self._graph.ancestors(columns & self._nodes.keys())
        nodes = (node for name in mixed if isinstance(node := self._nodes[name], LawNode))
        families = {call.family for node in nodes for call in node.calls}
        return all(each.continuous and not issubclass(each, OwnLaw) for each in families)

    def model(self, resolve: Resolve) -> "HybridNetwork":
        return HybridNetwork(World(self._structure, resolve)) if self._parameters else self._only_model

    @cached_property
    def _only_model(self) -> "HybridNetwork":
        return HybridNetwork(World(self._structure, lambda term: term))


class HybridNetwork(Model):
    """A network in one world. Questions that read no law share one discrete network, and its caches."""

    def __init__(self, world: World) -> None:
        self.world = world

    def mapped(self, change: Callable[[Term], Term]) -> "HybridNetwork":
        """Change each constant that the world gives."""
        return HybridNetwork(self.world.mapped(change))

    def check(self, name: str) -> None:
        """Check that a node is valid for every value of its parents. Raise `Undefined` in too wide a box."""
        if name in self.world.structure.mixed:
            self.world.refuse_batch(Column(name))
        validity.check(self.world, name)

    def _written_out(
        self, terms: Iterable[Term], given: Condition, *, in_batch: bool = False
    ) -> tuple[list[Term], Condition, bool]:
        """Expand the aliases in the terms and the condition, and tell whether they depend on no law.

        If they do, only a caller that needs no more than the masses of its pieces may work `in_batch`.
        """
        each = self.world.written_out
        given = Condition(
            tuple(map(each, given.events)), tuple((each(term), value) for term, value in given.group)
        )
        terms, mixed = [each(term) for term in terms], self.world.structure.mixed
        is_discrete = not mixed or mixed.isdisjoint(columns(*terms, *given.all_events))
        if not (is_discrete or in_batch):
            self.world.refuse_batch(*terms, *given.all_events)
        return terms, given, is_discrete

    def joint(self, terms: Sequence[Term], given: Condition) -> Joint:
        terms, given, discrete = self._written_out(terms, given, in_batch=True)
        if discrete:
            return self.world.discrete.joint(terms, given)
        return self._joint(terms, given)

    def support(self, event: Term, given: Condition) -> Joint:
        joint = self.joint([event], given)
        is_sure = len(joint) == 2 and bool(np.all(joint.weight.bounds.low > 0))
        terms, given, discrete = self._written_out([event], given, in_batch=is_sure)
        if discrete or len(joint) != 1:
            return joint
        if not self._is_coupled(terms[0], given):
            return with_null_outcome(self.world, joint, Question(given.all_events, terms))
        if joint.keys[0, 0] == 0:
            mixture.check_impossible(self.world, terms[0], given.all_events)
        return joint

    def _is_coupled(self, event: Term, given: Condition) -> bool:
        """Test whether an event needs an integral over several laws, and not just thresholds on each."""
        try:
            Cut(self.world, Question(given.all_events, [event]))
        except Unsolvable:
            return True
        return False

    def _joint(self, terms: Sequence[Term], given: Condition, floor: float = 0.0) -> Joint:
        try:
            return self._cut_joint(terms, given)
        except Unlisted:
            raise
        except Unsolvable:
            self.world.refuse_batch(*terms, *given.all_events)
            return mixture.joint(self.world, terms, given.all_events, floor)

    def _cut_joint(self, terms: Sequence[Term], given: Condition) -> Joint:
        joints: list[Joint] = []

        def shares(cut: Cut) -> Number:
            joints.append(joint := cut.network.joint(cut.discrete, cut.given))
            if not np.any(joint.weight.value > 0):
                return joint.weight
            return resolved(joint.p) if cut.events else joint.p

        weight = settled(self.world, Question(given.all_events, terms), shares)
        return joints[0] if len(joints) == 1 else Joint(joints[-1].keys, weight)

    def expect(self, terms: Sequence[Term], given: Condition) -> Number:
        terms, given, discrete = self._written_out(terms, given, in_batch=True)
        if discrete:
            return self.world.discrete.expect(terms, given)
        return Number.stack([tightened(self.mean(term, given), self.world, term, given) for term in terms])

    def mean(self, term: Term, given: Condition) -> Number:
        try:
            return settled(self.world, Question(given.all_events, means=[term]), mean)
        except Unsolvable:
            self.world.refuse_batch(term, *given.all_events)
            return mixture.mean(self.world, term, given.all_events)

    def comoments(self, products: Sequence[Sequence[Term]], given: Condition) -> Number:
        products = [[self.world.written_out(term) for term in product] for product in products]
        _, given, discrete = self._written_out((term for product in products for term in product), given)
        if discrete:
            return self.world.discrete.comoments(products, given)

        @cache
        def centred(term: Term) -> Term | None:
            """Subtract the mean from each summand, so that large means do not cancel in the product."""
            pieces = summands(term) if len(columns(term) & self.world.structure.laws) > 1 else [term]
            means = [self.mean(part, given) for part in pieces]
            if any(np.isinf(each.value) for each in means):
                return None
            return apply(
                "+", *(minus(part, Constant.of(each)) for part, each in zip(pieces, means, strict=True))
            )

        def comoment(product: Sequence[Term]) -> Number:
            factors = [factor for term in product if (factor := centred(term))]
            if len(factors) == len(product):
                return self.mean(apply("*", *factors), given)
            if len(product) % 2 or len(set(product)) > 1:
                raise Undefined("a mean is infinite, so nothing can be measured from it")
            return self.mean(apply("*", *product), given)

        return Number.stack([comoment(product) for product in products])

    def _is_number(self, term: Term, given: Condition) -> bool:
        """Test whether the term reads a law's variable outside comparisons."""
        cut = Cut(self.world, Question(given.all_events, numbers=[term]))
        return not self.world.structure.laws.isdisjoint(columns(*cut.numbers))

    def _listed(
        self, term: Term, given: Condition, ask: Callable[[Model, Term, Condition], Number]
    ) -> Number:
        def answer(cut: Cut) -> Number:
            resolved(cut.network.joint(cut.discrete, cut.given).p)
            return ask(cut.network, cut.discrete[0], cut.given)

        return settled(self.world, Question(given.all_events, [term]), answer)

    def quantile(self, term: Term, level: Number, given: Condition) -> Number:
        (term,), given, discrete = self._written_out([term], given)
        if discrete:
            return self.world.discrete.quantile(term, level, given)
        if self._is_coupled(apply(">", term, 1), given):
            return self._coupled_quantile(term, level, given)
        if not self._is_number(term, given):
            return self._listed(term, given, lambda model, own, rest: model.quantile(own, level, rest))
        if level.enclosure is None and level.value in (0, 1):
            return self.extreme(term, given, top=bool(level.value))
        laws = self.world.laws(term.name) if isinstance(term, Column) else []
        is_plain = len(laws) == 1 and not given.all_events and laws[0].has_exact_quantiles
        if is_plain and isinstance(variable := laws[0].standard, Smooth):
            return laws[0].from_standard(variable.quantile(level))
        return Tail(self, term, level, given).quantile(counts=bool(laws) and not laws[0].continuous)

    def _coupled_quantile(self, term: Term, level: Number, given: Condition) -> Number:
        if level.enclosure is None and level.value in (0, 1):
            return self.extreme(term, given, top=bool(level.value))
        if self.world.structure.laws.isdisjoint(read_as_numbers([term])):
            joint = self._joint([term], given)
            rows = Rows({"": joint.keys[:, 0]}, joint.weight)
            return Table(rows).quantile(Column(""), level, Condition())
        if (found := mixture.normal_quantile(self.world, term, level, given.all_events)) is not None:
            return found
        counts = isinstance(term, Column) and not self.world.call(term.name, 0).family.continuous
        return Tail(self, term, level, given).quantile(counts=counts, costly=not counts)

    def chance(self, event: Term, given: Condition, floor: float = 0.0) -> Number:
        joint = self._joint([event], given, floor)
        return joint.probability(joint.keys[:, 0] == 1)

    def tail_mean(self, term: Term, level: Number, given: Condition) -> Number:
        (term,), given, discrete = self._written_out([term], given)
        if discrete:
            return self.world.discrete.tail_mean(term, level, given)
        if level.is_zero:
            return self.mean(term, given)
        if not np.isfinite((t := self.quantile(term, level, given)).value):
            return t
        return Tail(self, term, level, given).mean(t)

    def extent(self, term: Term, given: Condition) -> Number:
        (term,), given, discrete = self._written_out([term], given)
        if discrete:
            return self.world.discrete.extent(term, given)
        return extremes(Cut(self.world, Question(given.all_events, numbers=[term])), False, True)

    def extreme(self, term: Term, given: Condition, *, top: bool) -> Number:
        (term,), given, discrete = self._written_out([term], given)
        if discrete:
            return self.world.discrete.extreme(term, given, top=top)
        return extremes(Cut(self.world, Question(given.all_events, numbers=[term])), top)[0]

    def placements(self, score: Term, positive: Term, given: Condition) -> Placements:
        (score, positive), given, discrete = self._written_out([score, positive], given)
        if discrete:
            return self.world.discrete.placements(score, positive, given)
        question = Question(given.all_events, [positive], [score])
        for name in sorted(columns(*Cut(self.world, question).numbers) & self.world.structure.laws):
            if self.world.laws(name)[0].continuous:
                return order.placements(self.world, question, name)
        found: list[Placements] = []

        def answer(cut: Cut) -> Number:
            found.append(cut.network.placements(cut.discrete[0], cut.discrete[1], cut.given))
            return Number.stack(found[-1][:2])

        figures = settled(self.world, Question(given.all_events, [score, positive]), answer)
        return Placements(figures[0], figures[1], found[-1].spreads)

    def rank_sums(self, score: Term, positive: Term, sums: Sequence[RankSum], given: Condition) -> Number:
        joint = self.joint([score, positive], given)
        rows = Rows({"score": joint.keys[:, 0], "positive": joint.keys[:, 1]}, joint.weight)
        return rows.rank_sums(Column("score"), Column("positive"), sums)

    def density(self, term: Term, at: Number, given: Condition) -> Number:
        (term,), given, _ = self._written_out([term], given)
        if not self._is_coupled(apply(">", term, 1), given):
            return self._density_of_one(term, at, given)
        if (found := mixture.density(self.world, term, at, given.all_events)) is None:
            raise _no_density()
        return found

    def _density_of_one(self, term: Term, at: Number, given: Condition) -> Number:
        name, *others = sorted(columns(term)) or [""]
        if others or name not in self.world.structure.laws or not self.world.laws(name)[0].continuous:
            raise _no_density()
        if not (found := inverse(term, name, Constant.of(at))):
            raise _no_density()
        x, speed = (each.number for each in found if isinstance(each, Constant))
        if x.enclosure is None and not np.isfinite(x.value):
            return Number.exact(0)
        events, laws = given.all_events, self.world.laws(name)
        if any(fixed[0] == name for event in events if (fixed := pin(self.world, event))):
            raise Undefined(f"the condition fixes {name}, which leaves it no density")
        if not events and len(laws) == 1 and ((own := laws[0].density(x, 0.0)).value != 0 or own.enclosure):
            return own * functions.absolute(speed)
        if (whole := self._log_chance(events)).value == -np.inf:
            raise impossible(sample=False)
        part = self._log_chance([apply("=", Column(name), Constant.of(x)), *events])
        density = functions.exp(part - whole) * functions.absolute(speed)
        has_underflowed = density.value == 0 and part.value > -np.inf and speed.value != 0
        return floored(density, Number.exact(0)) if has_underflowed else density

    def _log_chance(self, events: Sequence[Term]) -> Number:
        """Compute ln P(events) by the chain rule. An event that pins a variable gives its density."""

        def chained(cut: Cut) -> Number:
            total = Number.exact(0)
            for index, event in enumerate(cut.events):
                joint = cut.network.joint([event], Condition(tuple(cut.events[:index])))
                total = total + functions.ln(resolved(joint.probability(joint.keys[:, 0] == 1)))
                if total.value == -np.inf:
                    return total
            return total + sum(cut.shifts.values())

        return settled(self.world, Question(events), chained)


def _no_density() -> Fault:
    hint = "it may be scaled, shifted or inverted, or stand under exp, sqrt or a logarithm"
    return Fault(
        "no-density", "a density is computed only for what can be solved for a continuous variable", hint=hint
    )
