"""Bind a law as it is written: `gamma(shape = 2, rate = 0.1)`, or `density(2 * x, low = 0, high = 1)`."""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault, Span, closest, listing, suggestion
from safetyspec.core.terms import Constant, Term, Variable, apply, columns
from safetyspec.models.law.base import Law, LawCall
from safetyspec.models.law.families import FAMILIES, Bernoulli, Binomial
from safetyspec.models.law.own import Definition, OwnLaw, own_law
from safetyspec.spec.bind.functions import FUNCTIONS
from safetyspec.spec.bind.interface import Context
from safetyspec.syntax.tree import Call, Comparison, Expression, Name, children

# Up to this n, a binomial lists its outcomes, and so can head the rows of another node.
_LISTED = 1000

# A law of one's own takes its formula first, and then its ends by name.
_OWN, _FORMULA = ("cumulative", "density"), "formula"
_ENDS = {"low": -math.inf, "high": math.inf}

_OTHER_NAMES = {
    "cdf": "cumulative",
    "pdf": "density",
    "triang": "triangular",
    "gaussian": "normal",
    "gauss": "normal",
    "norm": "normal",
    "exp": "exponential",
    "expon": "exponential",
    "geom": "geometric",
}
# Only spellings that mean the same number: a scale is not a rate, nor a variance an sd.
_OTHER_ARGUMENTS = {
    "rate": "lambda lam λ",
    "mean": "mu loc μ",
    "sd": "sigma std stdev scale σ",
    "mu": "meanlog μ",
    "sigma": "sdlog σ",
    "low": "a min lower",
    "high": "b max upper",
    "mode": "c peak",
    "a": "alpha α",
    "b": "beta β",
    "shape": "k alpha α",
    "n": "trials size",
    "p": "prob probability",
}


class _Domain(NamedTuple):
    words: str
    claim: Callable[[Term], Term]


def _within(above: str, low: float, below: str, high: float, words: str) -> _Domain:
    return _Domain(words, lambda x: apply("and", apply(above, x, low), apply(below, x, high)))


_POSITIVE = _within(">", 0, "<", math.inf, "positive and finite")
_NOT_NEGATIVE = _within(">=", 0, "<", math.inf, "finite and at least 0")
_DOMAINS = {
    **dict.fromkeys(("mean", "mu", "low", "mode", "high"), _within(">", -math.inf, "<", math.inf, "finite")),
    **dict.fromkeys(("n", "poisson.rate"), _NOT_NEGATIVE),
    "p": _within(">=", 0, "<=", 1, "from 0 to 1"),
    "geometric.p": _within(">", 0, "<=", 1, "above 0 and at most 1"),
}


class ArgumentCheck(NamedTuple):
    claim: Term
    value: Term  # the argument that it is about
    message: str
    span: Span


class Written(NamedTuple):
    name: str
    arguments: Mapping[str, Expression]
    span: Span

    @property
    def family(self) -> type[Law]:
        return FAMILIES.get(self.name, OwnLaw)


def read_law(expression: Expression) -> Written:
    if not isinstance(word := expression.name if isinstance(expression, Call) else expression, Name):
        raise Fault(
            "bad-law", "this is not a named law", expression.span, "write one as in exponential(rate = 0.5)"
        )
    typed = ".".join(word.parts)
    if (name := typed.casefold()) not in (names := [*FAMILIES, *_OWN]):
        meant = _OTHER_NAMES.get(name) or closest(name, names)
        hint = f"did you mean {_form(meant)}?" if meant else f"the laws are {listing(names, most=len(names))}"
        raise Fault("unknown-law", f'there is no law "{typed}"', word.span, hint)
    form = f"write {_form(name)}"
    if not isinstance(expression, Call) or len(expression.sets) > 1 or expression.by or expression.given:
        raise Fault(
            "bad-law", f"{name} takes named arguments, with commas between them", expression.span, form
        )
    wanted, arguments = _parameters(name), dict[str, Expression]()
    given = [argument for part in expression.sets for argument in part]
    if name in _OWN:
        if not given or isinstance(given[0], Comparison):
            raise Fault("missing-argument", f"{name} needs a formula first", expression.span, form)
        arguments[_FORMULA] = given.pop(0)
    for argument in given:
        match argument:
            case Comparison(_, (Name(span, (key,)), value), ("=",)):
                if (parameter := key.casefold()) not in wanted:
                    raise Fault(
                        "unknown-argument", f'{name} has no argument "{key}"', span, _meant(key, name)
                    )
                if parameter in arguments:
                    raise Fault("repeated-argument", f"the {parameter} of {name} is given twice", span)
                arguments[parameter] = value
            case _:
                message = f"{name} takes {listing(wanted)} by name, as books differ on what comes first"
                raise Fault("unnamed-argument", message, argument.span, form)
    if missing := [parameter for parameter in wanted if parameter not in arguments and name not in _OWN]:
        raise Fault("missing-argument", f"{name} needs {listing(missing)}", expression.span, form)
    return Written(name, arguments, expression.span)


def _parameters(name: str) -> tuple[str, ...]:
    return tuple(_ENDS) if name in _OWN else FAMILIES[name].parameters()


def _form(name: str) -> str:
    named = [f"{parameter} = ..." for parameter in _parameters(name)]
    return f"{name}({', '.join(['...'] * (name in _OWN) + named)})"


def _meant(key: str, name: str) -> str | None:
    wanted = _parameters(name)
    for parameter in wanted:
        if key.casefold() in _OTHER_ARGUMENTS.get(parameter, "").split():
            return f'did you mean "{parameter}"?'
    if key.casefold() == "scale" and "rate" in wanted:
        return f"write {_form(name)}, where the rate is 1 / scale"
    return suggestion(key, wanted, "arguments") if closest(key, wanted) else f"write {_form(name)}"


def outcome_count(law: Written, context: Context) -> int | None:
    """Count a law's outcomes, if they are few enough to list, and the same in every world."""
    if law.family is Bernoulli:
        return 2
    if law.family is not Binomial:
        return None
    try:
        n = context.constant(law.arguments["n"])
    except Fault:  # binding reports it, unless n is just not known yet
        return None
    return round(n) + 1 if 0 <= n <= _LISTED else None


def nodes_in(law: Written, nodes: Container[str], context: Context) -> list[str]:
    """Name the nodes that a law's arguments read."""
    return nodes_read(law.arguments.values(), nodes, context)


def nodes_read(formulas: Iterable[Expression], nodes: Container[str], context: Context) -> list[str]:
    """Name the nodes that some formulas read. A declared name, or one in a statistic, is no node."""

    def read(expression: Expression) -> Iterator[str]:
        if isinstance(expression, Name):
            yield ".".join(expression.parts)
        elif not isinstance(expression, Call) or ".".join(expression.name.parts).casefold() in FUNCTIONS:
            for child in children(expression):
                yield from read(child)

    names = dict.fromkeys(name for formula in formulas for name in read(formula))
    return [name for name in names if name in nodes and not context.is_declared(name)]


def bind_law(law: Written, name: str, variables: Mapping[str, Variable], context: Context) -> LawCall:
    """Bind the law of the node `name`, whose arguments may read the other `variables`."""
    over = {node: variables[node] for node in nodes_in(law, variables, context)}

    def number(parameter: str) -> Term:
        if (argument := law.arguments.get(parameter)) is None:
            return Constant(_ENDS[parameter])
        if not nodes_in(law._replace(arguments={parameter: argument}), over, context):
            return context.number(argument)
        if (term := context.variable(argument, over).number) is None:
            raise Fault("bad-argument", f"the {parameter} of {law.name} must be a number", argument.span)
        return term

    if law.name not in _OWN:
        return LawCall(law.family, tuple(map(number, law.family.parameters())))
    formula, low, high = map(number, (_FORMULA, *_ENDS))
    if (name not in columns(formula) and law.name == "cumulative") or name in columns(low, high):
        hint = f"write it as a function of {name}, which its low and high cannot read"
        raise Fault("bad-law", f"this is no law of {name}", law.span, hint)
    return own_law(Definition(name, formula, low, high, law.name == "cumulative", law.span))


def conditions(law: Written, call: LawCall) -> Iterator[ArgumentCheck]:
    """Yield what the arguments of a named law must meet."""
    if law.name in _OWN:
        return
    terms = dict(zip(law.family.parameters(), call.arguments, strict=True))

    def condition(parameter: str, words: str, claim: Term) -> ArgumentCheck:
        message = f"the {parameter} of {law.name} must be {words}"
        return ArgumentCheck(claim, terms[parameter], message, law.arguments[parameter].span)

    for parameter, term in terms.items():
        domain = _DOMAINS.get(f"{law.name}.{parameter}") or _DOMAINS.get(parameter, _POSITIVE)
        yield condition(parameter, domain.words, domain.claim(term))
    if "high" in terms:
        yield condition("high", "above its low", apply(">", terms["high"], terms["low"]))
    if "mode" in terms:
        low, mode, high = call.arguments
        yield condition(
            "mode", "from its low to its high", apply("and", apply(">=", mode, low), apply("<=", mode, high))
        )
    if isinstance(n := terms.get("n"), Constant):
        is_whole = n.error >= abs(math.remainder(min(abs(n.value), 2**53), 1))
        yield condition("n", "a whole number", Constant.of(is_whole))
