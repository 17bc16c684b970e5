"""One joint distribution, written as every kind, under the features together. Values are enumerated."""

import json
from itertools import pairwise, product
from xml.etree import ElementTree

import pytest
import yaml

from safetyspec.api.checking import check_all
from safetyspec.api.evaluating import evaluate
from safetyspec.reports import RUN, Display
from safetyspec.spec.bind.interface import Options

NAMES = ("young", "ill", "flagged")
COUNTS = dict(zip(product((1, 0), repeat=3), (320, 80, 40, 360, 240, 60, 90, 810), strict=True))
ROWS = [[*cell, count] for cell, count in COUNTS.items()]
# The stretch of a uniform law that stands for each cell.
STRETCHES = dict(zip(COUNTS, pairwise([0, 320, 400, 440, 800, 1040, 1100, 1190, 2000]), strict=True))
BIF = """
network n {}
variable young { type discrete [2] {yes, no}; }
variable ill { type discrete [2] {yes, no}; }
variable flagged { type discrete [2] {yes, no}; }
probability (young) { table 0.4, 0.6; }
probability (ill | young) { (yes) 0.5, 0.5; (no) 0.25, 0.75; }
probability (flagged | ill) { (yes) 0.8, 0.2; (no) 0.1, 0.9; }
"""


def node(parent, if_yes, if_no):
    return {"parents": [parent], "pmf": [[1, 1, if_yes], [1, 0, "rest"], [0, 1, if_no], [0, 0, "rest"]]}


def stretches(axis):
    return " or ".join(f"{low} <= d < {high}" for cell, (low, high) in STRETCHES.items() if cell[axis])


KINDS = {
    "pmf": {"variables": NAMES, "pmf": ROWS, "normalize": True},
    "counts": {"variables": NAMES, "counts": ROWS},
    "law": {
        "law": "uniform(low = 0, high = 2000)",
        "define": {name: stretches(axis) for axis, name in enumerate(NAMES)},
    },
    "network": {
        "network": {
            "young": {"pmf": {1: 0.4, 0: "rest"}},
            "ill": node("young", 0.5, 0.25),
            "flagged": node("ill", 0.8, 0.1),
        }
    },
    "bif": {"network": "n.bif"},
    "data": {"data": "rows.csv", "count": "n"},
}
SAMPLES = ("counts", "data")
GRAPH = {"graph": ["young -> ill -> flagged"]}


def mean(function, among):
    cells = {cell: count for cell, count in COUNTS.items() if among(*cell)}
    return sum(count * function(*cell) for cell, count in cells.items()) / sum(cells.values())


def missed(young, ill, flagged):
    return ill and not flagged


def costs(fee):
    return lambda young, ill, flagged: 100 * missed(young, ill, flagged) + fee * flagged


def gap(among):
    ill, well = (mean(lambda y, i, f: f, lambda y, i, f, c=c: among(y, i, f) and i == c) for c in (1, 0))
    return ill - well


# Each statistic's highest value over the worlds, among some cells.
STATISTICS = {
    "P(harm)": lambda among: mean(missed, among),
    "risk": lambda among: mean(costs(5), among),
    "drift * risk(missed)": lambda among: 2 * 100 * mean(missed, among),
    "P(harm) + drift * accuracy": lambda among: mean(missed, among) + 2 * mean(lambda y, i, f: i == f, among),
    "gap(selection_rate by ill)": gap,
    "highest(risk) - lowest(risk)": lambda among: mean(costs(5), among) - mean(costs(1), among),
}
RESTRICTIONS = [
    ({}, [lambda y, i, f: True]),
    ({"given": "young or ill"}, [lambda y, i, f: y or i]),
    ({"for_each": "young"}, [lambda y, i, f: not y, lambda y, i, f: y]),
]
WAIVER = {"reason": "<b>retraining</b>", "until": "2999-01-01"}


def written(folder, distribution, requirements):
    (folder / "n.bif").write_text(BIF)
    (folder / "rows.csv").write_text("\n".join(",".join(map(str, row)) for row in [[*NAMES, "n"], *ROWS]))
    spec = {
        "possibilities": {"fee": [1, 2, 5], "drift": {"between": [1, 2]}},
        "distributions": {"d": {**distribution, "label": "ill", "prediction": "flagged"}},
        "harm_threshold": 50,
        "harms": {
            "missed": {"when": "ill and not flagged", "cost": 100},
            "tested": {"when": "flagged", "cost": "fee"},
        },
        "requirements": dict(enumerate(requirements)),
    }
    (path := folder / "spec.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
    return path


def run(folder, distribution, requirements):
    """The report, once every format has shown it."""
    found = check_all([written(folder, distribution, requirements)], Options())
    texts = {name: RUN.render(name, found, Display(verbosity=1)) for name in RUN.renderers}
    assert json.loads(texts["json"])["verdict"] == found.verdict
    assert json.loads(texts["sarif"])["runs"]
    assert ElementTree.fromstring(texts["junit"]).find(".//testcase") is not None
    assert "<b>retraining" not in texts["html"]
    return found.specs[0]


def codes(report):
    return [each.code for each in report.diagnostics if each.level == "error"]


@pytest.mark.parametrize(("kind", "confident"), [*product(KINDS, [False]), *product(SAMPLES, [True])])
def test_every_kind_gives_the_enumerated_values(tmp_path, kind, confident):
    """Each statistic meets a bound that it clears and, under a waiver, one that it misses."""
    requirements, expected = [], []
    for (statistic, value), (keys, groups) in product(STATISTICS.items(), RESTRICTIONS):
        values = sorted(map(value, groups))
        for bound, verdict in ((values[-1] * 1.3, "pass"), (values[0] * 0.6, "fail")):
            waiver = {"waiver": WAIVER} if verdict == "fail" else {}
            requirements.append({"require": f"0 + {statistic} <= {bound}", **keys, **waiver})
            expected.append((statistic, verdict, values))
    report = run(tmp_path, KINDS[kind] | ({"confidence": "90%"} if confident else {}), requirements)

    assert codes(report) == []
    for index, (statistic, verdict, values) in enumerate(expected):
        results = [each for each in report.results if each.id == str(index)]
        assert sorted(each.value for each in results) == pytest.approx(values), statistic
        # The bounds on two extremes add up, and are too wide for their small difference.
        allowed = {verdict, "inconclusive"} if confident and "highest" in statistic else {verdict}
        assert {each.verdict for each in results} <= allowed, statistic
        assert {each.waived for each in results} == {verdict == "fail"}
    assert report.verdict == ("inconclusive" if confident else "pass")


@pytest.mark.parametrize("kind", KINDS)
def test_eval_agrees(tmp_path, kind):
    path = written(tmp_path, KINDS[kind], ["recall > 0"])
    found = evaluate(path, ["P(harm | young)", "flagged | ill"], Options())
    assert found.diagnostics == ()
    assert found.answers[0].value == pytest.approx(0.1)
    assert sorted(row[-1] for row in found.answers[1].rows) == pytest.approx([0.1, 0.2, 0.8, 0.9])


@pytest.mark.parametrize("kind", [*KINDS, "graph"])
def test_what_a_kind_lacks_is_refused(tmp_path, kind):
    wants = {
        "no-sample": ({"require": "independent(young; flagged | ill)", "confidence": "95%"}, SAMPLES),
        "wrong-kind count": ("count >= 1", SAMPLES),
        "wrong-kind graph": ("separated(young; flagged | ill)", ("network", "bif", "graph")),
        "wrong-kind numbers": ("P(harm) <= drift / 10", KINDS),
    }
    report = run(tmp_path, KINDS.get(kind, GRAPH), [requirement for requirement, _ in wants.values()])
    assert codes(report) == [want.split()[0] for want, (_, kinds) in wants.items() if kind not in kinds]


@pytest.mark.parametrize("kind", [*KINDS, "graph"])
def test_independence_is_the_same_for_every_kind(tmp_path, kind):
    requirements = [
        "independent(young; flagged | ill)",
        {"require": "independent(young; flagged)", "given": "ill"},
        {"require": "independent(young; flagged)", "waiver": WAIVER},
        {"require": "independent(young; harm)", "given": "flagged or ill", "severity": "warning"},
    ]
    report = run(tmp_path, KINDS.get(kind, GRAPH), requirements)
    assert [each.verdict for each in report.results] == ["pass", "pass", "fail", "fail"]
    assert report.verdict == "pass"
