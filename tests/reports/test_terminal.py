from dataclasses import replace

import pytest
from click import unstyle
from rich.cells import cell_len

from safetyspec.core.diagnostics import Diagnostic, Span
from safetyspec.reports import RUN, Display
from tests.reports.samples import (
    ACCURATE,
    EVERYTHING,
    HARMS,
    MARKUP,
    NO_PROXY,
    PARITY,
    RARE_HARM,
    RECALL,
    RUNS,
    TYPO,
    run,
    saying,
)


def shown(found, **view):
    return RUN.render("terminal", found, Display(**view))


def test_each_line_says_by_how_much_and_each_failure_why():
    assert (
        shown(run(ACCURATE, RARE_HARM, NO_PROXY, RECALL, harms=HARMS))
        == """\
Lending · specs/lending.yaml

  PASS  accurate   accuracy >= 0.92  0.938 to 0.946 over all worlds
  FAIL  rare-harm  P(harm) <= 1%     1.6%
        Few loans may ruin a borrower.
        worst world: default_rate = 8%
  FAIL  no-proxy   separated(gender; decision)
        open path: gender → occupation → income → decision
  ????  recall     recall >= 0.9     0.921 (129 of 140), at least 0.873 at 95%
        about 550 rows like these would settle it

  harm            cost     threshold  P(when)  P(harm)  risk
  bad_loan       8,000   above 1,000     1.6%     1.6%   128
  lost_customer    400  within 1,000    4.85%       0%  19.4

1 passed, 2 failed, 1 inconclusive · the gate is closed
"""
    )


def test_a_diagnostic_has_its_line_a_caret_and_a_hint():
    assert (
        shown(run(diagnostics=(TYPO,)))
        == """\
error[unknown-outcome]: decision has no outcome "aprove"
  --> specs/lending.yaml:31:27
   |
31 |   approvals: P(decision = aprove) >= 0.3
   |                           ^^^^^^ did you mean "approve"?

1 error · the gate is closed
"""
    )


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
@pytest.mark.parametrize("before", ["", "\t\t", "性別 ", "a ⊥ b ", "\x1b[2J", "x + " * 5000, "性" * 200])
def test_the_caret_stays_under_its_word(before, encoding):
    span = Span("s.yaml", 7, len(before) + 1, 4, f"{before}oops{' + y' * 100}")
    lines = shown(
        run(diagnostics=(Diagnostic("error", "e", "m", span, "a hint"),)), encoding=encoding
    ).splitlines()
    source, carets = lines[3:5]
    assert cell_len(source[: source.index("oops")]) == carets.index("^^^^")
    assert max(map(cell_len, lines)) <= 80


@pytest.mark.parametrize("width", [40, 80, 120])
@pytest.mark.parametrize("found", [EVERYTHING, saying("many words " * 30), saying("性別 " * 30)])
def test_lines_fit_and_colour_moves_nothing(found, width):
    text = shown(found, width=width, verbosity=1)
    assert max(map(cell_len, text.splitlines())) <= width
    coloured = shown(found, width=width, verbosity=1, colour=True)
    assert unstyle(coloured) == text != coloured


@pytest.mark.parametrize("text", MARKUP)
def test_names_are_printed_as_typed(text):
    assert f"P({text}) <= 1" in shown(saying(text))


def test_a_stream_that_is_not_utf8_gets_what_it_can_hold():
    text = shown(run(replace(NO_PROXY, claim="größe ⊥ 性")), encoding="cp1252")
    assert "größe _||_ \\u6027" in text
    assert "gender -> occupation" in text


@pytest.mark.parametrize(
    ("verbosity", "present", "absent"),
    [(1, "worst world", "FAIL"), (0, "3 rows dropped", "worst world"), (-1, "2 passed", "PASS")],
)
def test_verbosity(verbosity, present, absent):
    text = shown(run(ACCURATE, PARITY), verbosity=verbosity)
    assert present in text
    assert absent not in text


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("waived", "1 passed, 1 failed (1 waived) · the gate is open"),
        ("advisory", "1 passed, 1 failed (1 not gating) · the gate is open"),
        ("strictly advisory", "1 passed, 1 failed · the gate is closed"),
        ("strictly warned", "1 passed, 1 warning · the gate is closed (under --strict, warnings count)"),
        ("linted", "no faults in 1 spec"),
    ],
)
def test_the_last_line_explains_the_gate(name, ending):
    assert shown(RUNS[name]).splitlines()[-1] == ending


def test_results_of_one_requirement_are_told_apart():
    text = shown(run(ACCURATE, replace(ACCURATE, under="live", group={"region": "north"})), width=120)
    assert "[under lending]" in text
    assert "[under live, region = north]" in text
