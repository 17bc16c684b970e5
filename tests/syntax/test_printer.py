import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from safetyspec.core.diagnostics import Fault
from safetyspec.syntax.nodes import argument
from safetyspec.syntax.parser import parse
from safetyspec.syntax.printer import show, show_name, show_outcome
from safetyspec.syntax.tree import Call, Chain, Comparison, Membership, Name, Prefix, Within


def read(text):
    return parse(argument(text, "test"))


def compounds(inner):
    def several(least):
        return st.lists(inner, min_size=least, max_size=least + 1).map(tuple)

    def joined(kind, *signs):
        return st.builds(
            lambda operands, order: kind(None, operands, tuple(order * 2)[: len(operands) - 1]),
            several(2),
            st.permutations(signs),
        )

    nowhere = st.none()
    sets = st.lists(several(1), max_size=2).map(tuple)
    return st.one_of(
        *(joined(Chain, *signs) for signs in (["or"], ["and"], "+-", "*/")),
        joined(Comparison, "=", "!=", "<", ">="),
        st.builds(Chain, nowhere, st.tuples(inner, inner), st.just(("^",))),
        st.builds(Prefix, nowhere, st.sampled_from(["-", "not"]), inner),
        st.builds(Membership, nowhere, inner, several(1), st.booleans()),
        st.builds(Within, nowhere, inner, inner),
        st.builds(Call, nowhere, st.sampled_from([read("P"), read("a.KL")]), sets, several(0), several(0)),
    )


LEAVES = ["x", "3rd", "a.`b c`", "`in`", "run.2024", "92%", "1e-3 nats", "inf", "2026-11-01", '">50K"']
EXPRESSIONS = st.recursive(st.sampled_from(LEAVES).map(read), compounds, max_leaves=10)


@settings(max_examples=200)
@given(EXPRESSIONS)
def test_what_is_printed_parses_back_and_needs_every_bracket(expression):
    text = show(expression)
    assert read(text) == expression
    openers = []
    for index, sign in enumerate(text):
        if sign == "(":
            openers.append(index)
        elif sign == ")":
            start = openers.pop()
            with contextlib.suppress(Fault):
                assert read(f"{text[:start]} {text[start + 1 : index]} {text[index + 1 :]}") != expression


@pytest.mark.parametrize(
    "text",
    ["KL(p || q, bins = 10)", "I(a; b | c)", "gap(accuracy by g | x = 1)", "accuracy(given a)", "(-2)^-2"],
)
def test_the_usual_spelling_is_kept(text):
    assert show(read(text)) == text


@pytest.mark.parametrize(
    ("text", "name", "outcome"),
    [
        ("Ísland", "Ísland", "Ísland"),
        ("Fully Paid", "`Fully Paid`", '"Fully Paid"'),
        ("in", "`in`", '"in"'),
        ("0.5", "`0.5`", "0.5"),
        ("a.b", "`a.b`", '"a.b"'),
    ],
)
def test_names_and_outcomes_are_quoted_only_if_need_be(text, name, outcome):
    assert (show_name(text), show_outcome(text)) == (name, outcome)


@settings(max_examples=200)
@given(st.text(min_size=1) | st.text('`"1e_.%-a ', min_size=1, max_size=5) | st.just("1e999"))
def test_any_name_or_outcome_can_be_typed_back(text):
    assert read(show_name(text)).parts == (text,)
    outcome = read(show_outcome(text))
    assert outcome == Name(None, (text,)) or outcome.text == text
