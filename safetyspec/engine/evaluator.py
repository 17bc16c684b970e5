"""Evaluate terms in one world. Operators are computed here, and each compound leaf by its handler."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np

from safetyspec.core import functions
from safetyspec.core.batch import batchable
from safetyspec.core.diagnostics import located
from safetyspec.core.joint import Undefined
from safetyspec.core.model import Condition, Model, View, together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.operators import OPERATORS
from safetyspec.core.terms import Apply, Constant, Term, Unknown, apply, evaluate, leaves
from safetyspec.engine.context import EvalCache, EvalContext, Restricted, World
from safetyspec.engine.imputation import ImputationTarget, ImputedModel
from safetyspec.engine.result import EvalResult, merged
from safetyspec.spec.claims import Compound, Measure, Named, WorldQuantifier

# Computes one type of leaf, or raises `Undefined`. It evaluates the leaf's parts through the evaluator.
Handler = Callable[[Any, Any], EvalResult]

_MAX_CACHED = 20_000  # results that hold for one world or box only


@batchable(2)
def _ranked(margin: Number, divergence: Number) -> Number:
    """Rank the failures of independence in single worlds by their divergence."""
    if margin.enclosure or divergence.enclosure:
        return margin + Number.exact(np.zeros(np.shape(divergence.value)))
    return functions.choose(Number.exact(margin.value < 0), margin - divergence, margin)


@dataclass(eq=False)
class Evaluator:
    """Evaluate terms under one context, in one world or box of worlds."""

    handlers: Mapping[type[Compound], Handler]
    context: EvalContext
    cache: EvalCache
    world: World = field(default_factory=dict)
    base: "Evaluator | None" = None  # the exact evaluator, if these handlers put bounds around estimates
    # The statistics of unknown cells that the current search of worlds has met, each as last evaluated.
    targets: dict[Restricted, ImputationTarget] = field(default_factory=dict)
    may_be_invalid: bool = False  # whether `constraints` rule out some of the box, where a model may be none
    _models: dict[str, Model] = field(default_factory=dict, init=False)
    _results: dict[Compound, EvalResult] = field(default_factory=dict, init=False)
    _numbers: dict[Term, Number] = field(default_factory=dict, init=False)

    def at(self, world: World) -> Self:
        return replace(self, world=world)

    def narrowed(self, **changes: Any) -> Self:
        """Return an evaluator for the same world, with some fields of the context changed."""
        other = replace(self, context=replace(self.context, **changes))
        other._models = self._models
        return other

    def unrestricted(self) -> Self:
        return self.narrowed(given=(), within=())

    @cached_property
    def exact(self) -> "Evaluator":
        """Return an evaluator for the same context and world that takes estimates at face value."""
        exact = replace(self.base or self, context=self.context, world=self.world, targets=self.targets)
        exact.may_be_invalid = self.may_be_invalid
        return exact

    def rewrite(self, term: Term) -> Term:
        """Put a term into the form that the handlers expect."""
        return term

    def number(self, term: Term) -> Number:
        return self._value(self.rewrite(term))

    def result(self, term: Term) -> EvalResult:
        """Evaluate a term, and collect the notes of its statistics."""
        term = self.rewrite(term)
        if isinstance(term, Compound):
            return self.read(term)
        number = self.number(term)
        return merged(number, (self.read(leaf) for leaf in leaves(term) if isinstance(leaf, Compound)))

    def _value(self, term: Term) -> Number:
        """Compute each subterm once, since a claim, its margin and its subject share most of them."""
        if not isinstance(term, Apply) or term.operator not in OPERATORS:
            return evaluate(term, self._leaf)
        if (number := self._numbers.get(term)) is None:
            number = self._numbers[term] = OPERATORS[term.operator](*together(self._value, term.arguments))
        return number

    def _leaf(self, leaf: Term) -> Number:
        if isinstance(leaf, Unknown):
            return self.world[leaf.name].number
        assert isinstance(leaf, Compound)
        return self.read(leaf).number

    def resolve(self, term: Term) -> Term:
        """Replace unknowns and statistics by constants, so that a model can take the term."""
        match term:
            case Unknown() | Apply("lookup", (Unknown(),)):  # whose table is as long as its worlds are many
                return Constant.of(self._value(term))
            case Compound(text=text):
                result = self.read(term)
                if np.isnan(result.number.value):
                    raise Undefined(next(iter(result.doubts), f"{text} is undefined"))
                return Constant.of(result.number)
            case Apply(operator, parts, table) if (resolved := tuple(together(self.resolve, parts))) != parts:
                return apply(operator, *resolved, table=table)
        return term

    def margin(self, claim: Term) -> Number:
        """Measure by how much a claim holds: above 0 if it does, and below 0 if it does not."""
        claim = self.rewrite(claim)
        match claim:
            case Apply("and" | "or" as connective, parts):
                return reduce(
                    functions.minimum if connective == "and" else functions.maximum, map(self.margin, parts)
                )
            case Apply("not", (part,)):
                return -self.margin(part)
            case Apply("=" | "!=" | "<" | "<=" | ">" | ">=" as relation, (a, b)):
                gap = functions.difference(self.number(a), self.number(b))
                gap = functions.absolute(gap) if relation in ("=", "!=") else gap
                return gap if relation in (">", ">=", "!=") else -gap
        margin = self.number(claim) - 0.5
        divergence = self.read(claim).divergence if isinstance(claim, Measure) else None
        return margin if divergence is None else _ranked(margin, divergence)

    def read(self, leaf: Compound) -> EvalResult:
        """Evaluate a compound leaf by its handler, unless the result is cached."""
        if (result := self._results.get(leaf)) is None:
            try:
                result = self._compute(leaf)
            except Undefined as why:
                result = EvalResult(UNDEFINED, doubts=(f"{leaf.text} is undefined: {why}",))
            self._results[leaf] = result
        return result

    def _compute(self, leaf: Compound) -> EvalResult:
        if self.may_be_invalid:
            raise Undefined("a model may be invalid where the constraints are broken")
        key, shared = self._cache_key(leaf), self.cache.results
        if key is not None and (result := shared.get(key)) is not None:
            return result
        with located(getattr(leaf, "span", None)):
            result = self.handlers[type(leaf)](leaf, self)
        if key is not None and (not key[0] or len(shared) < _MAX_CACHED):
            shared[key] = result
        return result

    def _cache_key(self, leaf: Compound) -> tuple[Hashable, ...] | None:
        """List all that a leaf's result depends on, its unknowns first. Return None if it is not shared."""
        context, names = self.context, []
        # A quantifier over all unknowns is the same in every world and imputation.
        if not isinstance(leaf, WorldQuantifier) or leaf.over:
            # No other requirement can use a statistic of one group, or at one confidence level.
            is_private = (context.within or self.base) and not (self.world or isinstance(leaf, Named))
            if is_private or context.has_unknown_cells:
                return None
            names = self.unknowns(leaf) if self.world else []
        values = tuple((name, self.world[name]) for name in names)
        restricted = leaf if isinstance(leaf, Named) else context.key(leaf)
        return values, restricted, leaf.text, context.skip_below

    def unknowns(self, leaf: Compound) -> list[str]:
        key = self.context.key(leaf)
        if (names := self.cache.unknowns.get(key)) is None:
            names = self.cache.unknowns[key] = self.context.unknowns([leaf])
        return names

    def view(self, name: str, reads: Sequence[Term] = ()) -> View:
        """Return a distribution in this world, under the context's restrictions."""
        source = self.context.spec.sources[name]
        if name not in self._models and source.distribution is not None:
            self._models[name] = source.distribution.model(self.unrestricted().resolve)
        condition = Condition(reads=tuple(reads))
        condition = condition.given(
            *(self.resolve(event) for each, event in self.context.given if each == name)
        )
        for group in self.context.within:
            pairs = group.values_in(name)
            condition = condition.within(
                (self.resolve(term) for term, _ in pairs), (value for _, value in pairs)
            )
        # A graph has no model, and the binder lets only statistics that need none near it.
        schema = source.schema
        view = View(self._models.get(name), condition, schema.graph, schema.variables, schema.design)  # type: ignore[arg-type]
        if (cells := self.context.imputation.get(name)) and source.distribution is not None:
            resolve = self.unrestricted().resolve
            return replace(view, model=ImputedModel(source.distribution, resolve, cells))
        return view
