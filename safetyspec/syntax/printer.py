"""Print expressions as text that parses to the same tree, with the fewest brackets."""

from collections.abc import Iterable
from contextlib import suppress

from safetyspec.core.diagnostics import Fault
from safetyspec.syntax.parser import INFIX, PREFIX, Level
from safetyspec.syntax.tokens import KEYWORDS, NUMBER, is_plain_name, is_word, number_value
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

_DIVERGENCES = frozenset({"kl", "d", "js", "tv", "psi", "cross_entropy", "ks", "wasserstein"})

_Pieces = list[str | Expression]


def show(expression: Expression) -> str:
    """Print an expression. The text is cached on the tree, since the binder prints every subexpression.

    >>> from safetyspec.syntax.nodes import argument
    >>> from safetyspec.syntax.parser import parse
    >>> show(parse(argument("(recall)>=((1-a)*b)", "claim")))
    'recall >= (1 - a) * b'
    """
    if text := getattr(expression, "_shown", ""):
        return text
    written: list[str] = []
    stack = _pieces(expression)[::-1]
    while stack:
        piece = stack.pop()
        if isinstance(piece := getattr(piece, "_shown", piece), str):
            written.append(piece)
        else:
            stack += reversed(_pieces(piece))
    text = expression._shown = "".join(written)  # type: ignore[attr-defined]
    return text


def show_name(text: str) -> str:
    """Print a variable's name, in backticks if it needs them."""
    return text if _is_name(text) else _enclose(text, "`")


def show_outcome(text: str) -> str:
    """Print an outcome as it would stand beside `=`, in quotes if it needs them."""
    return text if _is_name(text) or _is_numeral(text) else _enclose(text, '"')


def _is_numeral(text: str) -> bool:
    with suppress(Fault):  # a code such as 1e999 is past what a float holds
        return NUMBER.fullmatch(text) is not None and number_value(text) >= 0
    return False


def _is_name(text: str) -> bool:
    return is_plain_name(text) or (is_word(text) and text not in KEYWORDS and not NUMBER.fullmatch(text))


def _enclose(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _pieces(expression: Expression) -> _Pieces:
    match expression:
        case Name():
            return [_dotted(expression)]
        case Numeral():
            return [f"{expression.text} {expression.unit}" if expression.unit else expression.text]
        case Quoted():
            return [_enclose(expression.text, '"')]
        case Call():
            return _call(expression)
        case Chain(_, (base, exponent), ("^",)):
            return [*_operand(base, Level.ATOM), "^", *_operand(exponent, Level.MINUS)]
        case Chain(_, operands, operators) | Comparison(_, operands, operators):
            tighter = _level(expression) + 1
            pieces = _operand(operands[0], tighter)
            for operator, operand in zip(operators, operands[1:], strict=True):
                pieces += f" {operator} ", *_operand(operand, tighter)
            return pieces
        case Prefix(_, operator, operand):
            return ["not " if operator == "not" else operator, *_operand(operand, PREFIX[operator])]
        case Membership(_, item, options, negated):
            return [*_operand(item, Level.SUM), " not in {" if negated else " in {", *_list(options), "}"]
        case Within(_, claim, tolerance):
            return [*_operand(claim, Level.COMPARISON), " within ", *_operand(tolerance, Level.SUM)]
    assert isinstance(expression, Date)
    return [expression.day.isoformat()]


def _dotted(name: Name) -> str:
    *prefix, last = name.parts
    if not (prefix or name.backticked) and is_plain_name(last):
        return last
    if name.span.policy and not name.backticked:  # a policy's private names are shown as it writes them
        *prefix, last = (part.rpartition("/")[2] for part in name.parts)
    if name.backticked:
        last = _enclose(last, "`")
    elif not (prefix and is_word(last)):  # after a dot, any word is a name
        last = show_name(last)
    return ".".join([*map(show_name, prefix), last]) if prefix else last


def _call(call: Call) -> _Pieces:
    pieces: _Pieces = [_dotted(call.name), "("]
    between = " || " if call.name.parts[-1].lower() in _DIVERGENCES else "; "
    for index, arguments in enumerate(call.sets):
        pieces += between if index else "", *_list(arguments)
    if call.by:
        pieces += " by " if call.sets else "by ", *_list(call.by)
    if call.given:
        pieces += " | " if call.sets or call.by else "given ", *_list(call.given)
    return [*pieces, ")"]


def _list(items: Iterable[Expression]) -> _Pieces:
    pieces: _Pieces = []
    for item in items:
        pieces += ", ", show(item)
    return pieces[1:]


def _operand(expression: Expression, loosest: int) -> _Pieces:
    return ["(", expression, ")"] if _level(expression) < loosest else [expression]


def _level(expression: Expression) -> Level:
    match expression:
        case Name() | Numeral() | Quoted() | Call() | Date():
            return Level.ATOM
        case Prefix(_, operator):
            return PREFIX[operator]
        case Chain(_, _, operators):
            return INFIX[operators[0]]
    return Level.WITHIN if isinstance(expression, Within) else Level.COMPARISON
