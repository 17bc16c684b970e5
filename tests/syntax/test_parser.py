import ast
import inspect
import math
import random
import sys
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from safetyspec.core.diagnostics import Fault, Log
from safetyspec.syntax.document import load
from safetyspec.syntax.nodes import argument
from safetyspec.syntax.parser import parse, parse_chain, parse_query
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Chain, Comparison, Name, Numeral, Prefix, Quoted, walk


def read(text):
    return parse(argument(text, "test"))


def value_in(document):
    return load(document.encode(), "test", Log()).entries[0][1]


def refusal(function, scalar):
    with pytest.raises(Fault) as caught:
        function(scalar)
    return caught.value.diagnostic


def under(span):
    return span.source[span.column - 1 :][: span.width]


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("a or b and not c = d", "a or (b and (not (c = d)))"),
        ("not a and b", "(not a) and b"),
        ("-2^2", "-(2^2)"),
        ("2^3^4", "2^(3^4)"),
        ("2^-x*3", "(2^(-x)) * 3"),
        ("a + b * c < d", "(a + (b * c)) < d"),
        ("not a + 1 in {b} or c", "(not ((a + 1) in {b})) or c"),
        ("a = b within 1 + 2 and c", "((a = b) within (1 + 2)) and c"),
        ("a == b ≠ c ≤ d ≥ −e", "a = b != c <= d >= -e"),
        ("a\xa0and\u202fb", "a and b"),
        ("E[x given y]", "E(x | y)"),
        ("KL(p || q)", "KL(p; q)"),
        ("0.9bits", "0.9 bits"),
        ("a, b ⊥ c | d", "independent(a, b; c | d)"),
        ("a _||_ b given c = 1 within 0.1 bits", "independent(a; b | c = 1) within 0.1 bits"),
        ("a ⊥ b = 1 within t", "independent(a; b = 1) within t"),
        ("(a or b) ⊥ c not in {d}", "independent(a or b; c not in {d})"),
    ],
)
def test_two_spellings_of_one_tree(text, same):
    assert read(text) == read(same)


def test_trees_have_the_shape_that_was_written():
    a, b, c = map(read, "abc")
    assert read("a < b = c") == Comparison(None, (a, b, c), ("<", "="))
    assert read("(a < b) = c") == Comparison(None, (read("a < b"), c), ("=",))
    assert read("a - b + c") == Chain(None, (a, b, c), ("-", "+"))
    assert read("-a") == Prefix(None, "-", a)
    assert read("a(b, c; a by b | c)") == Call(None, a, ((b, c), (a,)), (b,), (c,))
    assert read("a(given b)") == Call(None, a, (), (), (b,))
    assert read("train.`loan.amount`") == Name(None, ("train", "loan.amount"), True)
    assert read('"5"" disk"') == Quoted(None, '5" disk')
    assert read("2026-11-01").day.timetuple()[:3] == (2026, 11, 1)


@pytest.mark.parametrize(
    "text", ["3rd", "2_2x", "1e", "_", "1_", "information", "Ísland", "हिन्दी", "年齢", "CO₂"]
)
def test_names(text):
    assert read(text) == Name(None, (text,))


@pytest.mark.parametrize(
    ("text", "value"),
    [("010", 10), ("1_1", 11), (".5", 0.5), ("1E-3", 0.001), ("inf", math.inf), ("92 %", 0.92), ("0e999", 0)],
)
def test_numerals_keep_their_text(text, value):
    assert read(text) == read(f"({text})") == Numeral(None, text, value)


@given(st.from_regex(r"[0-9]{1,5}(\.[0-9]{1,18})?(e-?[0-9]{1,2})?", fullmatch=True))
def test_a_percentage_is_rounded_once(digits):
    assert read(f"{digits}%").value == float(Fraction(digits) / 100)


def test_arithmetic_groups_as_in_python():
    def python(expression):
        match expression:
            case Prefix(_, _, operand):
                return f"(-{python(operand)})"
            case Chain(_, (first, *rest), operators):
                tail = "".join(sign + python(operand) for sign, operand in zip(operators, rest, strict=True))
                return f"({python(first)}{tail})"
        return expression.text

    def tree(text):
        return ast.dump(ast.parse(text.replace("^", "**")))

    rng = random.Random(1)
    for _ in range(300):
        text = "".join(f"{'-' * rng.randrange(3)}{number}{rng.choice('+-*/^')}" for number in range(6))[:-1]
        assert tree(python(read(text))) == tree(text)


@pytest.mark.parametrize(
    ("text", "marked", "words"),
    [
        ("a && b", "&&", '"and"'),
        ("a || b", "||", '"or"'),
        ("!x", "!", '"not"'),
        ("a => 1", "=>", '">="'),
        ("a =< 1", "=<", '"<="'),
        ("a ** 2", "**", '"^"'),
        ("a – 2", "–", "en dash"),
        ("a >= 0,92", ",", "0.92"),
        ("a <= 1,000,000", ",", "1_000_000"),
        ("a <= 10 000", "000", "10_000"),
        ("a <= $5", "$", "currency"),
        ("P(a <= 0.5", "(", "never closed"),
        ("P(a]", "]", 'expected ")"'),
        ("P(a))", ")", "closes nothing"),
        ('x = "a', '"', "never closed"),
        ("x = 'a'", "'", "single quotes"),
        ("x = “a”", "“", "curly"),
        ("x = a\u200b", "\u200b", "zero width space"),
        ("x = Fully Paid", "Paid", "quotes"),
        ("a AND b", "AND", "lower-case"),
        ("P(by = 1)", "=", "`by`"),
        ("x = given", "given", "backticks"),
        ("True Acuity", "Acuity", '"`True Acuity`"'),
        ("x in [a]", "[", "{a, b}"),
        ("x in {}", "}", "expected a value"),
        ("x in {a} + 1", "+", "brackets"),
        ("a < b in {c}", "in", "cannot follow"),
        ("a = b within 1 < 2", "<", "cannot follow"),
        ("a = b within 1 within 2", "within", "cannot follow"),
        ("P(a) | b", "|", "P(a | b"),
        ("not a ⊥ b", "not", "independent("),
        ("a ⊥ b and c", "and", "independent("),
        ("a or b ⊥ c", "or", "independent("),
        ("a ⊥ b | c and d", "and", "independent("),
        ("not (a ⊥ b)", "not", "independent("),
        ("P(a ⊥ b)", "⊥", "independent("),
        ("a ⊥ b ⊥ c", "⊥", "independent("),
        ("1e999", "1e999", "too large"),
        ("a < 1e-999", "1e-999", "too small"),
        ("1e-323%", "1e-323%", "too small"),
        ("1.2.3", "1.2.3", "not a number"),
        ("2026-02-30", "2026-02-30", "not a date"),
        ("2026-1-5", "2026-1-5", "not a date"),
        ("a >=", "", 'after ">="'),
        ("", "", "expected a value"),
    ],
)
def test_mistakes_are_named_and_marked(text, marked, words):
    found = refusal(parse, argument(text, "test"))
    assert under(found.span) == marked
    assert words in f"{found.message} {found.hint}"


@pytest.mark.parametrize(
    ("document", "places"),
    [
        ("k: a + bb", [(1, 4, "a"), (1, 8, "bb")]),
        ("k: &x  é + bb", [(1, 8, "é"), (1, 12, "bb")]),
        ("k:\n  a + bb", [(2, 3, "a"), (2, 7, "bb")]),
        ("k: ' `it''s` + bb'", [(1, 6, "`it''s`"), (1, 16, "bb")]),
        (r'k: "\"a\"\t\u2264 bb"', [(1, 5, r"\"a\""), (1, 19, "bb")]),
        ('k: "a +\\\n  \\ bb\n\n  + c"', [(1, 5, "a"), (2, 5, "bb"), (4, 5, "c")]),
        ("k: >- # note\n\n  a +\n    bb\n\n  + c\nz: 1", [(3, 3, "a"), (4, 5, "bb"), (6, 5, "c")]),
        ("k: |\r\n  a +\r\n  bb\r\n", [(2, 3, "a"), (3, 3, "bb")]),
        (r'{"k": "`\ud83d\ude00` + bb"}', [(1, 8, r"`\ud83d\ude00`"), (1, 25, "bb")]),
    ],
)
def test_each_token_is_found_where_it_was_typed(document, places):
    leaves = [node.span for node in walk(parse(value_in(document))) if isinstance(node, Name | Quoted)]
    assert [(span.line, span.column, under(span)) for span in leaves] == places


def test_a_node_spans_all_that_it_holds():
    spans = [under(node.span) for node in walk(read("(a + b) * P(c) <= 2 bits"))]
    assert spans == ["(a + b) * P(c) <= 2 bits", "(a + b) * P(c)", "a + b", "a", "b", "P(c)", "c", "2 bits"]


@pytest.mark.parametrize("function", [parse, parse_query, parse_chain])
def test_lines_that_yaml_joined_are_refused(function):
    assert "indentation" in refusal(function, value_in("k: a\n  - b")).message


def test_text_that_yaml_cut_short_says_so():
    assert "comma" in refusal(parse, value_in('k: [x = "a, b"]').items[0]).message
    assert "comment" in refusal(parse, value_in('k: x = "no #1"')).message


@pytest.mark.parametrize(
    ("opener", "closer"), [("(", ")"), ("f(1 + 2 * ", ")"), ("-", ""), ("not ", ""), ("2^", "")]
)
def test_nesting_stops_at_100_and_needs_few_frames(opener, closer):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 450)
    try:
        assert show(read(f"{opener * 100}x{closer * 100}"))
        for depth in (101, 5000):
            with pytest.raises(Fault, match="100 deep"):
                read(f"{opener * depth}x{closer * depth}")
    finally:
        sys.setrecursionlimit(limit)


def test_a_long_sum_is_flat():
    assert len(read(" + ".join(["(-x)"] * 10_000)).operands) == 10_000


def test_queries():
    assert parse_query(argument("x, y | z = 1", "test")) == ((read("x"), read("y")), (), (read("z = 1"),))
    assert parse_query(argument("x by g | z", "test")) == ((read("x"),), (read("g"),), (read("z"),))
    assert parse_query(argument("x, y ⊥ w | z", "test")) == ((read("independent(x, y; w | z)"),), (), ())
    assert "decimal comma" in refusal(parse_query, argument("x >= 0,92", "test")).message


def test_chains():
    assert parse_chain(argument("a->`b -> c` → 3", "test")) == ("a", "b -> c", "3")


@pytest.mark.parametrize(
    "text", ["", "a ->", "a <- b", "a b", "a.b -> c", "`a`.b", "a -> in", "a, b -> c", "0.5"]
)
def test_broken_chains(text):
    assert refusal(parse_chain, argument(text, "test")).span


def test_any_text_gives_a_tree_that_prints_back_or_a_fault():
    pieces = (
        'a b.c `x` 1 2.5 % e inf bits 2026-11-01 "s" " ` ( ) ( ) P( [ ] { } , ; | || . + - * ^ = < != ⊥ _||_'
    )
    pieces = [
        *pieces.split(),
        " not ",
        " and ",
        " or ",
        " in ",
        " by ",
        " within ",
        " ",
        "\n",
        "é",
        "\u200d",
        "_",
    ]
    rng = random.Random(1)
    parsed = 0
    for _ in range(15_000):
        scalar = argument("".join(rng.choices(pieces, k=rng.randint(1, 6))), "test")
        log = Log()
        for function in (parse_query, parse_chain):
            with log.attempt():
                function(scalar)
        tree = None
        with log.attempt():
            tree = parse(scalar)
        if tree:
            parsed += 1
            assert read(show(tree)) == tree, scalar.text
        assert all(1 <= found.span.column <= len(scalar.text) + 1 for found in log.diagnostics)
    assert parsed > 500
