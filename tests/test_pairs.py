"""Each source, design, statistic, grouping, wording and command with each other. Values are scikit-learn's.

Six factors of five levels make 15,625 specs. The 25 rows of an orthogonal array hold every pair of levels.
"""

import json
from itertools import combinations, product
from pathlib import Path

import pytest
from sklearn import metrics

import safetyspec
from safetyspec.api.checking import Extras, check_all, lint_all
from safetyspec.api.evaluating import evaluate
from safetyspec.cli.endings import run
from safetyspec.cli.signals import Stop
from safetyspec.reports import RUN, Display
from safetyspec.spec.bind.interface import Options
from tests.support import errors
from tests.test_combinations_of_data import PEERS, ROWS, file, sources  # noqa: F401 - fixtures

SOURCES = ["from", "per", "database", "rows", "join"]
DESIGNS = {
    "plain": {},
    "count": {"count": "c"},
    "weight": {"weight": "w"},
    "cluster": {"cluster": "site"},
    "looks": {},
}
STATISTICS = {
    **PEERS,
    "f1(average = macro)": lambda rows, _: metrics.f1_score(
        rows.y, rows.s >= 0.5, average="macro", sample_weight=rows.mass
    ),
    "rmse(prediction = s)": lambda rows, _: metrics.root_mean_squared_error(
        rows.y, rows.s, sample_weight=rows.mass
    ),
}
# The keys of a requirement, and a query for the rows of each of its results.
GROUPINGS = {
    "all rows": ({}, ["key >= 0"]),
    "given": ({"given": "g = u"}, ["g == 'u'"]),
    "for_each": ({"for_each": "g"}, ["g == 'u'", "g == 'v'"]),
    "segments": (
        {"for_each": {"segments": ["g", "key < 100"], "depth": 1}},
        ["g == 'u'", "g == 'v'", "key < 100", "key >= 100"],
    ),
    "for_columns": ({"for_columns": {"x": ["pair", "key"]}, "given": "x < 90"}, ["pair < 90", "key < 90"]),
}
WORDINGS = ["claim", "metric", "policy", "waiver", "unknown"]
COMMANDS = ["reports", "explain", "sweep", "lint", "diff"]
FACTORS = [SOURCES, list(DESIGNS), list(STATISTICS), list(GROUPINGS), WORDINGS, COMMANDS]
CASES = [
    (COMMANDS[b], *(levels[(a + step * b) % 5] for step, levels in enumerate(FACTORS[:-1])))
    for a, b in product(range(5), repeat=2)
]
SPEC, FLOOR = Path("spec.json"), 0.45


def write(sample, statistic, keys, wording, floor=FLOOR):
    """Write a spec that holds the statistic against a floor, which is a value or a policy's parameter."""
    claim = {"require": f"{statistic} >= floor", **keys}
    spec = {"distributions": sample, "under": "d", "values": {"floor": floor}, "requirements": {"r": claim}}
    if wording == "metric":
        spec["metrics"], claim["require"] = {"own": statistic}, "own >= floor"
    elif wording == "unknown":
        spec["possibilities"], claim["require"] = {"slack": [-2, -1, 0]}, f"{statistic} >= floor + slack"
    elif wording == "waiver":
        spec["waivers"] = [
            {"requirement": "r", "reason": "new", "until": "2999-01-01", "while": f"{statistic} >= 0.99"}
        ]
    elif wording == "policy":
        policy = {"policy": {"parameters": {"floor": {}}}, "requirements": spec.pop("requirements")}
        Path("policy.json").write_text(json.dumps(policy))
        spec["include"] = {"p": {"file": "policy.json", "with": spec.pop("values")}}
    SPEC.write_text(json.dumps(spec))


def test_the_cases_hold_every_pair():
    for one, other in combinations(zip(*CASES, strict=True), 2):
        assert len(set(zip(one, other, strict=True))) == 25


@pytest.mark.parametrize(("command", "source", "design", "statistic", "grouping", "wording"), CASES)
def test_pair(request, tmp_path, monkeypatch, command, source, design, statistic, grouping, wording):
    monkeypatch.chdir(tmp_path)
    prefix, (keys, queries) = "truth." if source == "join" else "", GROUPINGS[grouping]
    own = {
        **request.getfixturevalue("sources")[source],
        **{key: prefix + column for key, column in DESIGNS[design].items()},
        **({} if design == "plain" else {"confidence": "90%", "looks": 3 if design == "looks" else 1}),
        "label": f"{prefix}y",
        "prediction": "s >= 0.5",
        "score": "s",
        "variables": {f"{prefix}w": {"between": [0, 2]}, "s": {"between": [0, 1]}},
    }
    sample = {"d": own} | ({"parent": {"data": request.getfixturevalue("file")()}} if "from" in own else {})
    write(sample, statistic, keys, wording)
    found = check_all([SPEC], Options(), extras=Extras(provenance=False, charts=command == "reports"))
    (report,) = found.specs

    assert errors(report) == []
    whole = ROWS.assign(mass={"count": ROWS.c, "weight": ROWS.w}.get(design, 1))
    expected = sorted(STATISTICS[statistic](whole.query(each), whole) for each in queries)
    results = sorted(report.results, key=lambda each: each.value)
    assert [each.value for each in results] == pytest.approx(expected)
    for result, value in zip(results, expected, strict=True):
        right = "pass" if value >= FLOOR else "fail"
        assert result.verdict in ([right] if design == "plain" else [right, "inconclusive"])
        assert not result.waived

    is_policy = wording == "policy"
    if command == "reports":
        texts = {name: RUN.render(name, found, Display()) for name in RUN.renderers}
        assert safetyspec.compare(*[json.loads(texts["json"])] * 2).to_dict()["changes"] == []
        assert not any("rows.db" in text for text in texts.values())
        (answer,) = evaluate(SPEC, [statistic], Options()).answers
        assert answer.value == pytest.approx(STATISTICS[statistic](whole, whole))
    elif command == "explain":
        explained = safetyspec.explain(SPEC, "p/r" if is_policy else "r", by="pair < 60").to_dict()
        assert sorted(each["value"] for each in explained["results"]) == pytest.approx(expected)
        assert explained["searched"] in (1, 2)
    elif command == "sweep":
        swept = safetyspec.sweep(SPEC, {"p.floor" if is_policy else "floor": [FLOOR, 0.99]}).to_dict()
        for candidate in swept["candidates"]:
            assert sorted(each["value"] for each in candidate["results"]) == pytest.approx(expected)
        assert swept["candidates"][1]["verdict"] != "pass"
    elif command == "lint":
        codes = {each.code for each in lint_all([SPEC], Options()).specs[0].diagnostics}
        assert ("no-method" in codes) == any(each.method == "none" for each in results)
    else:
        SPEC.rename("old.json")
        write(sample, statistic, keys, wording, floor=0.4)
        orders = (["old.json", "spec.json"], ["spec.json", "old.json"])
        assert [run(["diff", *each], Stop()) for each in orders] == [1, 0]
