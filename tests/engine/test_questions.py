import pytest

from safetyspec.api.evaluating import evaluate
from safetyspec.spec.bind.interface import Options

SPEC = """
possibilities: {k: [1, 2, 3]}
distributions:
  d: {variables: [g, y], counts: {a: {yes: 1, no: 3}, b: {yes: 2, no: 2}}}
"""


@pytest.fixture
def ask(tmp_path):
    (tmp_path / "spec.yaml").write_text(SPEC)
    return lambda *expressions: evaluate(tmp_path / "spec.yaml", expressions, Options())


def test_values_claims_and_ranges(ask):
    evaluation = ask("P(y)", "P(y) > 0.5", "k * P(y)", "0 / 0")
    value, claim, ranged, undefined = evaluation.answers
    assert (value.value, value.verdict, value.text) == (0.375, None, "0.375 (3 of 8)")
    assert (claim.verdict, undefined.verdict, evaluation.verdict) == ("fail", "inconclusive", "fail")
    assert ranged.text.startswith("0.375 to 1.12")


def test_a_conditional_table(ask):
    (table,) = ask("y | g").answers
    assert table.header == ("g", "y", "probability")
    assert table.rows == (("a", "yes", 0.25), ("a", "no", 0.75), ("b", "yes", 0.5), ("b", "no", 0.5))


def test_a_fault_is_located_in_its_expression(ask):
    (error,) = ask("P(y)", "P(g = c)").diagnostics
    assert (error.code, error.span.file, error.span.column) == ("unknown-outcome", "expression 2", 7)
