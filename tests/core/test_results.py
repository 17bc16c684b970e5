"""What decides a gate, from one comparison up to a whole run, against tables written by hand."""

import datetime
from itertools import product
from math import inf, nan, ulp

import numpy as np
import pytest

from safetyspec.core import functions as f
from safetyspec.core.diagnostics import Diagnostic, Span
from safetyspec.core.number import Number
from safetyspec.core.results import EXIT_CODES, Result, Run, SpecReport, Waiver
from safetyspec.engine.result import EvalResult, merged, verdict

PASS, FAIL, OPEN, ERROR = "pass", "fail", "inconclusive", "error"


exactly = Number.exact


def rounded(value, error):
    return Number(np.float64(value), np.float64(error))


def within(low, value, high):
    return exactly(value).between(low, high)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (exactly(1), 1, PASS),
        (exactly(0), 0, PASS),
        (exactly(1 - 1e-12), 1, FAIL),
        (exactly(-1e-300), 0, FAIL),
        (Number.of(0.3), Number.of(0.1) + Number.of(0.2), PASS),
        (rounded(1 - 2**-50, 2**-50), 1, PASS),
        (rounded(1 - 2**-49, 2**-50), 1, FAIL),
        (rounded(0.75, 0.25), 1, OPEN),
        (rounded(0.5, 0.25), 1, FAIL),
        (rounded(1e15, 0.25), 1e15, PASS),
        (rounded(2, inf), 1, OPEN),
        (exactly(nan), 1, OPEN),
        (exactly(inf), 1, PASS),
        (exactly(1), inf, FAIL),
        (within(0, 1, 2), 0, PASS),
        (within(1, 2, 3), 1, PASS),
        (within(1 - ulp(1), 2, 3), 1, PASS),
        (within(1 - 1e-14, 2, 3), 1, OPEN),
        (within(1e-6 - 1e-17, 2, 3), 1e-6, OPEN),
        (within(-1e-300, 1, 2), 0, OPEN),
        (within(0, 1, 2), 1, OPEN),
        (within(-2, -1, 0), 0, OPEN),
        (within(0, 0.5, 0.9), 1, FAIL),
        (within(-inf, 2, 3), 1, OPEN),
        (within(-inf, 0, inf), within(-inf, 0, inf), OPEN),
        (within(nan, 2, 3), 1, OPEN),
        (within(2, 2, nan), 1, OPEN),
        (rounded(0, 1e-16).between(-4e-16, 4e-16), 0, PASS),
        (rounded(0, 1e-16).between(-5.5e-16, 4e-16), 0, OPEN),
        (rounded(0, 1e-16).between(-4e-16, 1), 0, OPEN),
        (rounded(-3e-16, 1e-16).between(-4e-16, -2e-16), 0, FAIL),
    ],
)
def test_a_comparison_forgives_rounding_and_nothing_more(a, b, expected):
    assert verdict(f.at_least(a, b)) == expected


def test_a_truth_that_is_settled_over_a_box_has_no_slope():
    settled = f.at_least(Number.unknown(2, 3, 0, 1), 1)
    unsettled = f.at_least(Number.unknown(2, 3, 0, 1), 2.5)
    for truth in (settled, f.both(f.negation(settled), unsettled)):
        assert np.abs(truth.gradient).max() < 1e-300


TRUTHS = [
    (exactly(1), PASS),
    (within(1, 1, 1), PASS),
    (exactly(0), FAIL),
    (within(0, 0, 0), FAIL),
    (exactly(nan), OPEN),
    (within(nan, nan, nan), OPEN),
    (within(0, 1, 1), OPEN),
    (within(0, 0, 1), OPEN),
]


def test_claims_combine_by_kleenes_logic():
    order = [FAIL, OPEN, PASS]
    for (a, first), (b, second) in product(TRUTHS, repeat=2):
        assert verdict(a) == first
        assert verdict(f.negation(a)) == order[2 - order.index(first)]
        assert verdict(f.both(a, b)) == min(first, second, key=order.index)
        assert verdict(f.either(a, b)) == max(first, second, key=order.index)


def test_a_computed_reading_keeps_every_caution_and_the_first_evidence():
    parts = [
        EvalResult(exactly(0), cautions=("a",), evidence={"hits": 1}),
        EvalResult(exactly(0), rows=7, cautions=("a", "b"), doubts=("c",), evidence={"hits": 2}),
        EvalResult(exactly(0), rows=9),
    ]
    whole = merged(exactly(1), parts)
    assert (whole.rows, whole.cautions, whole.doubts, whole.evidence) == (7, ("a", "b"), ("c",), {"hits": 1})


def result(verdict, **more):
    return Result("id", "claim", Span("spec", 1, 1, 1, ""), verdict, **more)


def report(*found, level=None, **more):
    diagnostics = (Diagnostic(level, "code", "message"),) if level else ()
    return SpecReport("spec", results=found, diagnostics=diagnostics, **more)


@pytest.mark.parametrize(
    ("found", "level", "lenient", "strict"),
    [
        ([result(PASS)], None, PASS, PASS),
        ([result(PASS), result(OPEN)], None, OPEN, OPEN),
        ([result(OPEN), result(FAIL), result(PASS)], None, FAIL, FAIL),
        ([result(FAIL, severity="warning")], None, PASS, FAIL),
        ([result(OPEN, severity="warning")], None, PASS, OPEN),
        ([result(FAIL, waived=True)], None, PASS, PASS),
        ([result(FAIL, waived=True), result(OPEN)], None, OPEN, OPEN),
        ([result(PASS)], "warning", PASS, FAIL),
        ([result(FAIL)], "error", ERROR, ERROR),
    ],
)
def test_the_gate_of_a_spec(found, level, lenient, strict):
    assert report(*found, level=level).verdict == lenient
    assert report(*found, level=level, strict=True).verdict == strict


def test_a_run_exits_with_the_code_of_its_worst_spec():
    rising = [report(result(PASS)), report(result(OPEN)), report(result(FAIL)), report(level="error")]
    for first, second in product(range(4), repeat=2):
        assert EXIT_CODES[Run((rising[first], rising[second])).verdict] == (0, 3, 1, 2)[max(first, second)]


def test_a_run_of_no_specs_is_an_error():
    assert Run(()).verdict == ERROR


@pytest.mark.parametrize(("days_left", "in_force"), [(-1, False), (0, True), (1, True)])
def test_a_waiver_holds_through_its_last_day(days_left, in_force):
    today = datetime.datetime.now(datetime.UTC).date()
    assert Waiver("reason", today + datetime.timedelta(days_left)).in_force is in_force
