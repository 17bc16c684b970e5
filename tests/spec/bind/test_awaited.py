from safetyspec.api.checking import check_all, lint_all
from safetyspec.spec.bind.interface import Options

SPEC = """
values: {run: {file: metrics.json}}
distributions: {d: {pmf: {wrong: run.error, right: rest}}}
requirements: [run.test.accuracy >= 0.9, P(wrong) <= 0.1]
"""


def test_a_values_file_may_be_absent_for_lint_but_not_for_check(tmp_path):
    (path := tmp_path / "spec.yaml").write_text(SPEC)
    assert lint_all([path], Options(), strict=True).verdict == "pass"
    assert check_all([path], Options()).verdict == "error"
