"""`graph` and `network: file.bif`, from the spec to the verdict."""

import gzip

import pytest

from safetyspec import SpecError, check

BIF = b"""\
variable rain { type discrete [ 2 ] { yes, no }; }
variable lawn { type discrete [ 2 ] { <5, 12+ }; }
probability ( rain ) { table 0.25, 0.75; }
probability ( lawn | rain ) { (no) 0.8, 0.2; (yes) 0.4, 0.6; }
"""
GRAPH = "graph: [a -> c -> d, b -> c, a -> m -> y, a -> c, lone]"


@pytest.fixture
def run(tmp_path):
    def checked(body, requirement, content=None):
        if content is not None:
            (tmp_path / "garden.bif").write_bytes(content)
        spec = tmp_path / "spec.yaml"
        spec.write_text(f"distributions:\n  model:\n    {body}\nrequirements:\n  - {requirement}\n")
        return check(spec)

    return checked


@pytest.mark.parametrize("content", [BIF, gzip.compress(BIF), BIF.decode().encode("utf-16")], ids=len)
def test_a_file_is_read_and_recorded(run, content):
    report = run("network: garden.bif", 'P(rain | lawn = "12+") = 0.5', content)
    assert report.passed
    assert not report.diagnostics
    assert report.to_dict()["specs"][0]["inputs"][-1]["path"].endswith("garden.bif")


def test_rounded_rows_give_one_warning(run):
    report = run(
        "network: garden.bif", "P(rain) < 1", BIF.replace(b"0.8,", b"0.7999,").replace(b"5;", b"501;")
    )
    assert [(each.code, each.span.line) for each in report.diagnostics] == [("rounded-rows", 3)]


@pytest.mark.parametrize(
    ("body", "content", "line", "message"),
    [
        ("network: garden.bif", None, 3, "there is no file"),
        ("network: .", None, 3, "cannot read"),
        ("network: garden.bif", gzip.compress(BIF)[:-20], 3, "damaged or cut short"),
        ("network: garden.bif", b"\x00\x01\x02" * 9, 3, "binary"),
        ("network: garden.bif", BIF.replace(b"0.6", b"0.5"), 3, "garden.bif, line 4"),
        (
            "graph:\n      - rain -> b\n      - b -> c -> rain\n      - c -> d",
            None,
            5,
            "rain -> b -> c -> rain",
        ),
    ],
    ids=["absent", "folder", "cut short", "binary", "bad row", "cycle"],
)
def test_a_fault_is_located(run, body, content, line, message):
    with pytest.raises(SpecError) as caught:
        run(body, "parent(rain, lawn)", content)
    (found,) = caught.value.diagnostics
    assert found.span.line == line
    assert message in found.message


@pytest.mark.parametrize(
    ("requirement", "verdict"),
    [
        ("separated(a; b; lone)", "pass"),
        ("separated(a; b | d)", "fail"),
        ("separated(a; b | a = b)", "fail"),
        ('separated(a; y | m = "high")', "pass"),
        ('separated(a; y | m != "high")', "fail"),
        ("separated(a; y | m = lone)", "fail"),
        ("{require: separated(a; y), given: m}", "pass"),
        ("independent(a; y)", "fail"),
        ("not independent(a; y)", "inconclusive"),
        ("ancestor(a, d) and not parent(a, d)", "pass"),
    ],
)
def test_claims_on_a_graph(run, requirement, verdict):
    assert run(GRAPH, requirement).verdict == verdict
