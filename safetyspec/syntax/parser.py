"""Parse expressions by operator precedence. Operators wait on a stack, so only brackets recurse."""

import datetime
import re
import sys
from bisect import bisect_left
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from operator import attrgetter

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault, Span
from safetyspec.syntax import mistakes
from safetyspec.syntax.nodes import PLAIN, Scalar
from safetyspec.syntax.places import Places
from safetyspec.syntax.tokens import (
    KEYWORDS,
    NUMBER,
    Token,
    is_plain_name,
    is_word,
    name_parts,
    number_value,
    tokenize,
    unquote,
)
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

# How tightly each kind of operator binds, loosest first.
Level = IntEnum("Level", "END OR AND NOT WITHIN COMPARISON SUM PRODUCT MINUS POWER ATOM")
INFIX = {
    "or": Level.OR,
    "and": Level.AND,
    "within": Level.WITHIN,
    **dict.fromkeys(["=", "!=", "<", "<=", ">", ">="], Level.COMPARISON),
    **dict.fromkeys("+-", Level.SUM),
    **dict.fromkeys("*/", Level.PRODUCT),
    "^": Level.POWER,
}
PREFIX = {"not": Level.NOT, "-": Level.MINUS}
_NESTS = (Level.NOT, Level.MINUS, Level.POWER)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ATOMS = ("name", "number", "quoted", "date")
_AFTER_ITEM = (",", ")", ";", "|", "end")

Expressions = tuple[Expression, ...]


def parse(scalar: Scalar) -> Expression:
    if scalar.layout is PLAIN and NUMBER.fullmatch(scalar.text):  # most cells of most tables
        return Numeral(scalar.span, scalar.text, number_value(scalar.text, scalar.span))
    parser = _Parser(scalar)
    expression = parser.independence() if parser.holds("⊥") else parser.expression()
    parser.finish()
    return expression


def parse_query(scalar: Scalar) -> tuple[Expressions, Expressions, Expressions]:
    """Parse `x, y by g | z` into its items, its groups and its condition. A claim is one item."""
    parser = _Parser(scalar)
    items = (parser.independence(),) if parser.holds("⊥") else parser.items()
    by = parser.items() if parser.take("by") else ()
    given = parser.condition()
    parser.finish()
    return items, by, given


def parse_chain(scalar: Scalar) -> tuple[str, ...]:
    """Parse a graph's `a -> b -> c` into its names."""
    plain = scalar.text.split(" -> ")  # as tens of thousands of arrows are
    if all(map(is_plain_name, plain)) and scalar.layout is PLAIN:
        return tuple(map(sys.intern, plain))  # which makes a search of the graph quicker
    parser = _Parser(scalar)
    names = [parser.node()]
    while parser.take("->"):
        names.append(parser.node())
    if parser.token.kind != "end":
        raise parser.unexpected('"->"', "write a -> b -> c, with `backticks` round a name of several words")
    return tuple(names)


@dataclass(slots=True)
class _Pending:
    """Operators of one level that wait for their last operand."""

    level: Level
    start: int
    operands: list[Expression]
    operators: list[str]

    def complete(self, last: Expression, span: Span) -> Expression:
        match self.level:
            case Level.NOT | Level.MINUS:
                return Prefix(span, self.operators[0], last)
            case Level.WITHIN:
                return Within(span, self.operands[0], last)
            case Level.COMPARISON:
                return Comparison(span, (*self.operands, last), tuple(self.operators))
        return Chain(span, (*self.operands, last), tuple(self.operators))


class _Parser:
    def __init__(self, scalar: Scalar) -> None:
        if scalar.layout.later_lines and not scalar.layout.style:
            raise Fault(
                "joined-lines",
                "this expression runs over several lines, which YAML joins because of their indentation",
                scalar.span,
                "fix the indentation of the next line, or start a long expression with >",
            )
        self.scalar = scalar
        self.places = Places(scalar)
        self.tokens = tokenize(scalar.text)
        self.position = 0
        self.token = self.tokens[0]
        self.depth = 0
        self.brackets: list[Token] = []

    def holds(self, kind: str) -> bool:
        return kind in [token.kind for token in self.tokens]

    def advance(self) -> Token:
        taken = self.token
        self.position += 1
        self.token = self.tokens[self.position]
        return taken

    def take(self, *kinds: str) -> Token | None:
        return self.advance() if self.token.kind in kinds else None

    def since(self, start: int) -> Span:
        return self.places.span(start, self.tokens[self.position - 1].end)

    def finish(self) -> None:
        if self.token.kind in _CLOSERS.values():
            raise self.fault(
                self.token, (f'this "{self.token.text}" closes nothing', "remove it, or open it")
            )
        if self.token.kind != "end":
            raise self.unexpected("an operator or the end")

    def independence(self) -> Expression:
        start = self.token.start
        left = self.items(Level.COMPARISON)
        sign = self.take("⊥")
        if sign is None:
            raise self.unexpected('"⊥"')
        sets = (left, self.items(Level.COMPARISON))
        given = self.condition(Level.COMPARISON)
        name = Name(self.places.span(sign.start, sign.end), ("independent",))
        claim = Call(self.since(start), name, sets, given=given)
        if not self.take("within"):
            return claim
        tolerance = self.expression(Level.SUM)
        return Within(self.since(start), claim, tolerance)

    def items(self, loosest: Level = Level.OR) -> Expressions:
        items = [self.expression(loosest)]
        while self.token.kind == ",":
            if mistakes.comma_in_number(self.scalar.text, self.token) and (
                not self.brackets or self.at_thousands()
            ):
                raise self.unexpected("a number")
            self.advance()
            items.append(self.expression(loosest))
        return tuple(items)

    def at_thousands(self) -> bool:
        """Test whether a comma may group thousands: in `min(x, 1,500)`, but not in `bins(x, 50,100)`."""
        before, _, after = self.tokens[self.position - 1 : self.position + 2]
        digits, opened = after.text.partition(".")[0], self.brackets[-1].start
        spaced = bisect_left(self.spaced_commas, opened) < bisect_left(self.spaced_commas, self.token.start)
        callee = self.tokens[bisect_left(self.tokens, opened, key=attrgetter("start")) - 1]
        is_extreme = callee.text.casefold().endswith(("min", "max"))
        likely = spaced and (is_extreme or before.text in set("123456789"))
        return len(digits) == 3 and digits.isdigit() and (likely or digits[0] == "0")

    @cached_property
    def spaced_commas(self) -> list[int]:
        return [found.start() for found in re.finditer(", ", self.scalar.text)]

    def condition(self, loosest: Level = Level.OR) -> Expressions:
        return self.items(loosest) if self.take("|", "given") else ()

    def expression(self, loosest: Level = Level.OR) -> Expression:
        """Parse an expression whose operators bind at least as tightly as `loosest`."""
        if self.token.kind in _ATOMS and self.tokens[self.position + 1].kind in _AFTER_ITEM:
            return self.atom()
        stack = [_Pending(Level(loosest - 1), 0, [], [])]
        while True:
            while self.token.kind == "-" or (self.token.kind == "not" and self.admits_not(stack, loosest)):
                self.push(stack, _Pending(PREFIX[self.token.kind], self.token.start, [], []))
            start, operand = self.token.start, self.atom()
            if loosest <= Level.COMPARISON and self.at_membership():
                start, operand = self.reduce(stack, Level.COMPARISON, start, operand)
                if len(stack) > 1:
                    self.refuse_after(stack[-1], Level.WITHIN, Level.COMPARISON)
                operand = self.membership(start, operand)
            level = INFIX.get(self.token.kind, Level.END)
            start, operand = self.reduce(stack, max(level, stack[0].level), start, operand)
            if level < loosest:
                return operand
            if len(stack) > 1 and level in (Level.WITHIN, Level.COMPARISON):
                self.refuse_after(stack[-1], Level.WITHIN)
            if stack[-1].level == level != Level.POWER:
                stack[-1].operands.append(operand)
                stack[-1].operators.append(self.advance().kind)
            else:
                self.push(stack, _Pending(level, start, [operand], []))

    @staticmethod
    def admits_not(stack: list[_Pending], loosest: Level) -> bool:
        return max(stack[-1].level, loosest) <= Level.NOT

    def push(self, stack: list[_Pending], pending: _Pending) -> None:
        if pending.level in _NESTS:
            self.descend()
        pending.operators.append(self.advance().kind)
        stack.append(pending)

    def reduce(
        self, stack: list[_Pending], level: Level, start: int, operand: Expression
    ) -> tuple[int, Expression]:
        """Give `operand` to the waiting operators that bind more tightly than `level`."""
        while stack[-1].level > level:
            pending = stack.pop()
            self.depth -= pending.level in _NESTS
            start, operand = pending.start, pending.complete(operand, self.since(pending.start))
        return start, operand

    def refuse_after(self, pending: _Pending, *levels: Level) -> None:
        if pending.level in levels:
            message = f'"{self.token.text}" cannot follow "{pending.operators[-1]}"'
            raise self.fault(self.token, (message, 'use brackets, or join two comparisons with "and"'))

    def at_membership(self) -> bool:
        return self.tokens[self.position + (self.token.kind == "not")].kind == "in"

    def membership(self, start: int, item: Expression) -> Membership:
        negated = self.take("not") is not None
        self.advance()
        if self.token.kind != "{":
            raise self.unexpected('"{"')
        self.open()
        options = self.items()
        self.close()
        if INFIX.get(self.token.kind, Level.END) > Level.WITHIN:
            raise self.unexpected('"and", "or" or the end', "put brackets round x in {…}")
        return Membership(self.since(start), item, options, negated)

    def atom(self) -> Expression:
        token = self.token
        if token.kind == "(":
            self.open()
            inner = self.expression()
            self.close()
            return inner
        if not self.take(*_ATOMS):
            if token.kind in KEYWORDS and not self.beside_independence():
                raise self.fault(token, mistakes.keyword_as_name(token))
            raise self.unexpected("a value")
        span = self.since(token.start)
        if token.kind == "number":
            unit = self.advance().text if self.token.text in ("bits", "nats") else None
            return Numeral(self.since(token.start), token.text, number_value(token.text, span), unit)
        if token.kind == "date":
            return Date(span, _day(token.text, span))
        if token.kind == "quoted":
            return Quoted(span, unquote(token.text))
        if "." in token.text and re.match(r"[0-9]+\.[0-9]", token.text):
            raise self.fault(token, (f"{token.text[:40]} is not a number", 'an outcome goes in "quotes"'))
        name = Name(span, name_parts(token.text), token.text.endswith("`"))
        return self.call(token.start, name) if self.token.kind in ("(", "[") else name

    def call(self, start: int, name: Name) -> Call:
        if name.parts[-1] == "Π":  # the possibility function
            name = Name(name.span, (*name.parts[:-1], "possible"))
        self.open()
        sets = []
        if self.token.kind not in (")", "]", "by", "|", "given"):
            sets.append(self.items())
            while self.take(";", "||"):
                sets.append(self.items())
        by = self.items() if self.take("by") else ()
        given = self.items() if self.take("|", "given") else ()
        self.close()
        return Call(self.since(start), name, tuple(sets), by, given)

    def node(self) -> str:
        token = self.token
        if token.kind in KEYWORDS:
            raise self.fault(token, mistakes.keyword_as_name(token))
        if token.kind not in ("name", "number") or not (token.text[0] == "`" or is_word(token.text)):
            raise self.unexpected("a name", "a name of more than letters, digits and _ goes in `backticks`")
        name, *rest = name_parts(self.advance().text)
        if rest:
            raise self.fault(token, ("a node's name has no prefix", "put the whole name in `backticks`"))
        return name

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.NESTING:
            message = f"this expression passes the limit on nesting, {limits.NESTING} deep"
            raise self.fault(self.token, (message, "name its parts under values or define"), "too-deep")

    def open(self) -> None:
        self.descend()
        self.brackets.append(self.advance())

    def close(self) -> None:
        closer = _CLOSERS[self.brackets[-1].kind]
        if not self.take(closer):
            raise self.unexpected(f'"{closer}"')
        self.brackets.pop()
        self.depth -= 1

    def beside_independence(self) -> bool:
        return self.token.kind in ("not", "and", "or") and not self.brackets and self.holds("⊥")

    def unexpected(self, wanted: str, hint: str | None = None) -> Fault:
        token = self.token
        if self.beside_independence():
            return self.fault(token, mistakes.independence())
        if token.kind == "end" and self.brackets:
            opener = self.brackets[-1]
            advice = (
                f'this "{opener.text}" is never closed',
                f'add the closing bracket "{_CLOSERS[opener.kind]}"',
            )
            return self.fault(opener, self.cut_short() or advice)
        previous = self.tokens[self.position - 1] if self.position else None
        message, usual = mistakes.misplaced(self.scalar.text, previous, token, wanted)
        cut = self.cut_short() if token.kind in ('"', "`") else None
        return self.fault(token, cut or (message, hint or usual))

    def cut_short(self) -> mistakes.Advice | None:
        """Give advice if YAML ended this scalar at something that was meant to be part of it."""
        span = self.scalar.span
        rest = "" if self.scalar.layout.style else span.source[span.column - 1 + span.width :].lstrip()
        if rest.startswith(","):
            return mistakes.CUT_AT_COMMA, mistakes.QUOTE_IT
        if rest.startswith("#") and self.token.kind != "end":
            return 'YAML cuts this expression at " #", which starts a comment', "quote the whole expression"
        return None

    def fault(self, token: Token, advice: mistakes.Advice, code: str = "syntax") -> Fault:
        return Fault(code, advice[0], self.places.span(token.start, token.end), advice[1])


def _day(text: str, span: Span) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        hint = "write a day as 2026-11-01, and a subtraction with spaces"
        raise Fault("bad-date", f"{text[:40]} is not a date", span, hint) from None
