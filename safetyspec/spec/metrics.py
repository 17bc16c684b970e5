"""Macro expansion of `metrics`: each use is replaced by its formula."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TypeGuard

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault, Span, listing
from safetyspec.spec import draft
from safetyspec.spec.bind.distribution_choice import atoms
from safetyspec.spec.bind.functions import FUNCTIONS, RESERVED_FUNCTIONS
from safetyspec.spec.bind.groups import OVER_GROUPS
from safetyspec.spec.bind.sides import is_whole
from safetyspec.spec.bind.worlds import OVER_WORLDS
from safetyspec.spec.keywords import variant_called
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import RESERVED, Takes
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import (
    Call,
    Comparison,
    Expression,
    Membership,
    Name,
    children,
    name_of,
    walk,
    with_children,
)


def written_out(written: draft.Draft) -> draft.Draft:
    """Expand every use of a metric in a draft that is known to bind."""
    if not written.metrics:
        return written
    return draft.with_expressions(replace(written, metrics=()), Metrics(written).written_out)


class Metrics:
    """The metrics of a spec.

    Inside a statistic a bare word may also be a variable or an outcome. With `is_variable`, such a word is
    left for the binder to resolve; without, it is taken for the metric.
    """

    def __init__(self, written: draft.Draft, is_variable: Callable[[str], bool] | None = None) -> None:
        self.declared = {each.name: each for each in written.metrics}
        self._values = {(each.name, each.span.policy) for each in (*written.values, *written.possibilities)}
        self._distributions = {each.name for each in written.distributions}
        self._is_variable = is_variable
        self._reached: dict[str, Mapping[Span, str]] = {}

    def used_by(self, expression: Expression) -> draft.Metric | None:
        """Find the metric that a name or a call refers to. One that needs arguments is never a bare word."""
        name = name_of(expression)
        if name is None or name.backticked or (metric := self.declared.get(name.parts[-1])) is None:
            return None
        if metric.span.policy != name.span.policy:
            return None
        if len(name.parts) > 1 and ".".join(name.parts[:-1]) not in self._distributions:
            return None
        return None if metric.parameters and name is expression else metric

    def check(self, metric: draft.Metric) -> None:
        """Refuse a reserved name, and a formula that leads back to itself."""
        word = metric.name.casefold()
        if word in (*RESERVED, *RESERVED_FUNCTIONS, *OVER_GROUPS, *OVER_WORLDS, "whole"):
            message = f"{metric.name} is a built-in {'statistic' if word in STATISTICS else 'function'}"
            raise Fault("repeated-name", message, metric.span, "give the metric another name")
        parameters = {word: Name(metric.span, (word,), backticked=True) for word in metric.parameters}
        for each in _outside_statistics(_substituted(metric.formula, parameters)):
            if (other := self.used_by(each)) and self.is_circular(each, other):
                raise self._circle(each, other)

    def written_out(self, whole: Expression) -> Expression:
        """Expand the metrics in an expression, and then those in their formulas."""
        steps = count()

        def expand(expression: Expression, in_statistic: bool) -> Expression:
            if next(steps) > limits.OPERATIONS:
                message = f"written out in full, this is past the limit of {limits.OPERATIONS:,} operations"
                raise Fault("too-large", message, whole.span)
            metric = self.used_by(expression)
            if metric is None:
                return self._descend(expression, in_statistic, expand)
            is_circular = self.is_circular(expression, metric)
            is_word = in_statistic and isinstance(expression, Name)
            if is_word and (is_circular or self._may_be_variable(metric.name)):
                return expression
            if is_circular:
                raise self._circle(expression, metric)
            return self._placed(expand(_applied(metric, expression), in_statistic), expression)

        return expand(whole, False)

    def _descend(
        self, expression: Expression, in_statistic: bool, change: Callable[[Expression, bool], Expression]
    ) -> Expression:
        """Change the children, but for the words beside `=` that may be outcomes."""
        has_outcomes = in_statistic and self._is_variable is not None and _is_equality(expression)
        ranged = expression.sets[0] if _is_over_statistics(expression) else ()

        def changed(child: Expression) -> Expression:
            if has_outcomes and isinstance(child, Name) and len(child.parts) == 1:
                return child
            is_argument = _takes_variables(expression) and not any(child is each for each in ranged)
            return change(child, in_statistic or is_argument)

        return with_children(expression, changed)

    def _may_be_variable(self, word: str) -> bool:
        return self._is_variable is not None and self._is_variable(word)

    def _mentions(self, metric: draft.Metric) -> Mapping[Span, str]:
        """Collect the mentions of metrics in a formula and, transitively, in theirs."""
        if metric.name not in self._reached:
            found, stack, seen = {}, [metric], {metric.name}
            while stack:
                current = stack.pop()
                for each in walk(current.formula):
                    name = name_of(each)
                    word = name.parts[-1] if name else None
                    if word not in self.declared or (name is each and word in current.parameters):
                        continue
                    found[each.span] = word
                    if word not in seen:
                        seen.add(word)
                        stack.append(self.declared[word])
            self._reached[metric.name] = found
        return self._reached[metric.name]

    def is_circular(self, use: Expression, metric: draft.Metric) -> bool:
        """Tell whether a use stands in the metric's own formula, or in one that it leads to."""
        return use.span in self._mentions(metric)

    def _circle(self, use: Expression, metric: draft.Metric) -> Fault:
        reached = dict.fromkeys(word for word in self._mentions(metric).values() if word != metric.name)
        others = [word for word in reached if metric.name in self._mentions(self.declared[word]).values()]
        way = f", by way of {listing(others)}" if others else ""
        return Fault("circular", f"{metric.name} is defined by itself{way}", use.span)

    def _placed(self, formula: Expression, use: Expression) -> Expression:
        """Hand the prefix and the condition of a use to the statistics in its formula."""
        name = name_of(use)
        assert name is not None
        if len(name.parts) > 1:
            formula = _changed(formula, self._prefixed(formula, name.parts[:-1]), "prefix", use)
        if isinstance(use, Call) and use.given:
            formula = _changed(formula, self._conditioned(formula, False, use.given), "condition", use)
        return formula

    def _is_statistic(self, name: Name) -> bool:
        """Tell whether a name is a statistic that is written without brackets."""
        statistic = STATISTICS.get(name.parts[-1].casefold())
        is_word = statistic is not None and statistic.is_word
        return is_word and not name.backticked and (name.parts[0], name.span.policy) not in self._values

    def _prefixed(self, expression: Expression, prefix: tuple[str, ...]) -> Expression:
        """Prefix each outermost statistic that does not name its own distribution."""
        match expression:
            case Name(_, (word,)) if self._is_statistic(expression):
                return replace(expression, parts=(*prefix, word))
            case Call(_, Name(_, (_, _, *_))):
                return expression
            case Call(_, name) if not _is_plain(expression) and not is_whole(expression):
                if self._names_distribution(expression):
                    return expression
                return replace(expression, name=replace(name, parts=(*prefix, *name.parts)))
        return with_children(expression, partial(self._prefixed, prefix=prefix))

    def _names_distribution(self, call: Call) -> bool:
        """Tell whether a variable places the statistic, as in `E(train.income)`."""
        if _is_divergence(call):  # each side has a distribution of its own
            return False
        return any(
            isinstance(each, Name)
            and len(each.parts) > 1
            and each.parts[0] in self._distributions
            and not self._is_statistic(each)
            for each in atoms((*(argument for part in call.sets for argument in part), *call.given))
        )

    def _conditioned(
        self, expression: Expression, in_statistic: bool, given: tuple[Expression, ...]
    ) -> Expression:
        """Add a condition to each statistic that a requirement's `given` would restrict."""
        if isinstance(expression, Name):
            may_be_variable = in_statistic and self._may_be_variable(expression.parts[-1])
            if self._is_statistic(expression) and not may_be_variable:
                return Call(expression.span, expression, (), given=given)
            return expression
        if is_whole(expression):
            return expression
        if isinstance(expression, Call) and expression.by:
            return replace(expression, given=(*expression.given, *given))
        if _is_divergence(expression) and any(map(is_whole, walk(expression))):
            message = f"a metric's condition would restrict both sides of {show(expression)}"
            raise Fault("ambiguous", message, given[0].span, "put the condition in the requirement's given")
        inner = self._descend(expression, in_statistic, partial(self._conditioned, given=given))
        if not isinstance(inner, Call) or _is_plain(inner):
            return inner
        if _function(inner) in OVER_WORLDS and inner != expression:  # it ranges over statistics
            return inner
        return replace(inner, given=(*inner.given, *given))


def _applied(metric: draft.Metric, use: Expression) -> Expression:
    """Substitute the arguments of a use for the parameters of the formula."""
    sets, by = (use.sets, use.by) if isinstance(use, Call) else ((), ())
    arguments = sets[0] if sets else ()
    if by or len(sets) > 1 or len(arguments) != len(metric.parameters):
        hint = f"write gap({metric.name} by …), or use for_each" if by else None
        raise Fault("bad-arguments", f"this is written {metric.usage}", use.span, hint)
    return _substituted(metric.formula, dict(zip(metric.parameters, arguments, strict=True)))


def _substituted(expression: Expression, arguments: Mapping[str, Expression]) -> Expression:
    if isinstance(expression, Name):
        if len(expression.parts) == 1 and not expression.backticked:
            return arguments.get(expression.parts[0], expression)
        return _with_prefix(expression, arguments)
    if not isinstance(expression, Call):
        return with_children(expression, partial(_substituted, arguments=arguments))
    statistic = STATISTICS.get(_function(expression))
    keywords = statistic.keywords if statistic else ()

    def argument(child: Expression) -> Expression:
        match child:
            case Comparison(_, (Name(_, (word,)) as key, *value), ("=", *_)) if word in keywords:
                if not any(child is each for each in expression.given):
                    return replace(child, operands=(key, *(_substituted(each, arguments) for each in value)))
        return _substituted(child, arguments)

    return with_children(replace(expression, name=_with_prefix(expression.name, arguments)), argument)


def _with_prefix(name: Name, arguments: Mapping[str, Expression]) -> Name:
    """Substitute a distribution for a parameter that stands before a dot."""
    first, *rest = name.parts
    if rest and isinstance(argument := arguments.get(first), Name):
        return replace(name, parts=(*argument.parts, *rest))
    return name


def _changed(before: Expression, after: Expression, what: str, use: Expression) -> Expression:
    if after == before:
        message = f"the {what} of {show(use)} reaches no statistic in its formula"
        raise Fault("nothing-to-restrict", message, use.span, "remove it, or put it on the statistic itself")
    return after


def _outside_statistics(expression: Expression) -> Iterator[Expression]:
    """Yield the parts of an expression that cannot be variables: all calls, and the words outside them."""
    yield expression
    for child in children(expression):
        if _takes_variables(expression):
            yield from (each for each in walk(child) if isinstance(each, Call))
        else:
            yield from _outside_statistics(child)


def _function(call: Call) -> str:
    return call.name.parts[-1].casefold()


def _is_plain(call: Call) -> bool:
    """Tell `max(a, b)` from `max(x)` and `max(s by g)`."""
    is_statistic = _function(call) in STATISTICS and sum(map(len, call.sets)) < 2
    return _function(call) in FUNCTIONS and not call.by and not is_statistic


def _takes_variables(expression: Expression) -> bool:
    return isinstance(expression, Call) and not _is_plain(expression) and not is_whole(expression)


def _is_over_statistics(expression: Expression) -> TypeGuard[Call]:
    """Tell whether the first argument of a call is a statistic, as in `gap(s by g)` and `lowest(s)`."""
    if not isinstance(expression, Call) or not expression.sets:
        return False
    return bool(expression.by) or _function(expression) in ("lowest", "highest")


def _is_divergence(expression: Expression) -> bool:
    if not isinstance(expression, Call) or (statistic := STATISTICS.get(_function(expression))) is None:
        return False
    return Takes.SIDES in variant_called(statistic, expression).takes


def _is_equality(expression: Expression) -> bool:
    if isinstance(expression, Comparison):
        return set(expression.relations) <= {"=", "!="}
    return isinstance(expression, Membership)
