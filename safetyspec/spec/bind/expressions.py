"""Turn syntax trees into typed terms, by recursive descent."""

from itertools import groupby

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import Constant, Term, Variable, apply
from safetyspec.spec.bind import calls, comparisons, names
from safetyspec.spec.bind.scope import Scope, Want
from safetyspec.statistics.stratified import NATS_PER_BIT
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import (
    Call,
    Chain,
    Comparison,
    Date,
    Expression,
    Membership,
    Name,
    Numeral,
    Prefix,
    Quoted,
    Within,
)


def bind(expression: Expression, scope: Scope, want: Want) -> Variable:
    match expression:
        case Numeral(_, text, value, unit):
            number = Constant.of(value)
            return Variable(text, apply("/", number, NATS_PER_BIT) if unit == "nats" else number)
        case Date(_, day):
            return Variable(day.isoformat(), Constant.of((day - outcomes.EPOCH).days), dates=True)
        case Quoted():
            return names.resolve_quoted(expression, scope, want)
        case Name():
            return names.resolve(expression, scope, want).variable
        case Call():
            return calls.bind(expression, scope)
        case Prefix(_, "not", operand):
            event = apply("not", scope.but(polarity=-scope.polarity).event(operand))
        case Chain(_, operands, ("and" | "or" as connective, *_)):
            event = apply(connective, *map(scope.event, operands))
        case Comparison() | Membership():
            event = comparisons.bind(expression, scope)
        case Within(_, Call() as call, tolerance):
            event = calls.bind_within(call, tolerance, scope)
        case Within(_, Comparison() | Membership() as claim, tolerance):
            event = comparisons.bind(claim, scope, tolerance)
        case Prefix() | Chain():
            return _arithmetic(expression, scope.but(polarity=0))
        case _:
            raise Fault("misplaced-within", "within goes after a comparison, an independence or factorizes")
    return Variable.of_event(show(expression), event)


def _arithmetic(expression: Prefix | Chain, scope: Scope) -> Variable:
    operands = (expression.operand,) if isinstance(expression, Prefix) else expression.operands
    variables = [scope.bind(operand, "number") for operand in operands]
    terms = list(map(scope.as_number, variables, operands))
    term = apply("neg", *terms) if isinstance(expression, Prefix) else _chain(terms, expression.operators)
    return Variable(show(expression), term, continuous=any(variable.continuous for variable in variables))


def _chain(terms: list[Term], operators: tuple[str, ...]) -> Term:
    result, rest = terms[0], list(zip(operators, terms[1:], strict=True))
    if operators[0] in "+-":
        return apply("+", result, *(apply("neg", term) if sign == "-" else term for sign, term in rest))
    for operator, run in groupby(rest, key=lambda pair: pair[0]):
        factors = [term for _, term in run]
        for operands in [factors] if operator == "*" else [[factor] for factor in factors]:
            result = apply(operator, result, *operands)
    return result
