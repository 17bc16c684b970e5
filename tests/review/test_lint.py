import datetime
import types

import pytest
import yaml

from safetyspec.core import results

DECLARED = yaml.load(
    """
values: {floor: 0.5, latency: 120}
possibilities: {noise: {between: [0.1, 0.2]}}
distributions:
  model:
    variables: [job, face]
    pmf: {a: {1: noise, 6: 0.1}, b: {1: 0.1, 6: 0.1}, c: {1: 0.1, 6: rest}}
  rows:
    data: rows.csv
    variables: {amount: {between: [0, 500]}, tier: [gold, plain]}
harms:
  small: {when: label, cost: 5, threshold: 10}
""",
    yaml.BaseLoader,
)
ROWS = "label,prediction,amount,tier,stars,town\n1,1,10,gold,1,x\n0,1,20,plain,5,y\n1,0,20,plain,5,y\n"
ON_BOUNDS = {"vacuous-bound", "unreachable-bound", "contradiction"}


@pytest.fixture
def found(write, report):
    """The codes that a command gives for a spec."""

    def codes(command, spec):
        (only,) = report(command, write("spec.yaml", spec))[1]["specs"]
        assert {each["code"] for each in only["diagnostics"] if each["level"] == "error"} <= {"vacuous-bound"}
        return [each["code"] for each in only["diagnostics"]]

    return codes


@pytest.mark.parametrize(
    ("requirements", "code"),
    [
        (["H(job) <= 2"], "vacuous-bound"),
        (["H(job) <= log2(3)"], "vacuous-bound"),
        (["H(job) <= 1.1 nats"], "vacuous-bound"),
        (["H(job) < log2(3)"], None),
        (["H(job) >= log2(3)"], None),
        (["H(job) <= 1.5"], None),
        (["H(job, face) <= 2"], None),
        (["H(job) > log2(3)"], "unreachable-bound"),
        (["I(job; face) <= 1"], "vacuous-bound"),
        (["gini_impurity(face) <= 0.5"], "vacuous-bound"),
        (["accuracy >= 0"], "vacuous-bound"),
        (["accuracy > 0"], None),
        (["accuracy >= 1"], None),
        (["accuracy > 1"], "unreachable-bound"),
        (["not accuracy <= 100%"], "unreachable-bound"),
        (["accuracy - recall <= 1"], "vacuous-bound"),
        (["accuracy / recall <= 1"], None),
        (["accuracy >= 0 and recall >= 0.5"], "vacuous-bound"),
        (["0.5 <= recall <= 1"], None),
        (["accuracy >= 0 or recall >= 0.5"], "vacuous-bound"),
        (["recall > 0.3 or recall < 0.5"], "vacuous-bound"),
        (["0.5 <= recall <= 0.3"], "unreachable-bound"),
        (["gap(recall by tier) <= 1"], "vacuous-bound"),
        (["var(face) < 0"], "unreachable-bound"),
        (["E(face) <= 6"], "vacuous-bound"),
        (["E(face) = 7"], "unreachable-bound"),
        (["E(2 * amount) <= 1000"], "vacuous-bound"),
        (["E(amount) <= 20"], None),
        (["H(tier) <= 1"], "vacuous-bound"),
        (["E(stars) <= 5", "H(town) <= 1", "E(label) <= 1", "P(town = x) <= 0.9"], None),
        (["rows.P(harm) <= 1%"], "vacuous-bound"),
        (["rows.risk <= 5"], "vacuous-bound"),
        (["1 < 2"], "vacuous-bound"),
        (["latency <= 200", "latency >= 300 or recall > 0.5", "noise < 0.5", "possible(noise > 0.5)"], None),
        (["recall >= floor", "40% >= tpr"], "contradiction"),
        (["recall >= floor", "recall < floor"], "contradiction"),
        (["recall >= floor", "recall <= floor"], None),
        (["recall >= 0.1 + 0.2", "recall <= 0.3"], None),
        (["recall = 0.5", "recall != 0.5"], "contradiction"),
        (["recall > accuracy", "accuracy >= recall"], "contradiction"),
        (["independent(job; face)", "not independent(job; face)"], "contradiction"),
        (["recall >= 0.9", "recall <= 0.1 or f1 > 0.5"], None),
        (["recall >= 0.9", {"require": "recall <= 0.1", "given": "tier = gold"}], None),
        (["recall >= 0.9", {"require": "recall <= 0.1", "for_each": "tier"}], None),
        (["highest(P(job = a)) >= 0.3", "lowest(P(job = a)) <= 0.2"], None),
    ],
)
def test_bounds_are_judged_alike_before_and_after_the_data_exists(found, write, requirements, code):
    spec = {**DECLARED, "requirements": requirements}
    before = found("lint", spec)
    assert [each for each in before if each in ON_BOUNDS] == ([code] if code else [])
    write("rows.csv", ROWS)
    after = found("check", spec)
    assert ON_BOUNDS.intersection(after) == ON_BOUNDS.intersection(before)
    assert "vacuous-bound" in after or after == [
        each for each in before if each != "no-epistemic-requirement"
    ]


@pytest.mark.parametrize(
    "spec",
    [
        "distributions: {d: {data: d.csv, variables: {x: [yes, no]}, missing: keep}}",
        "under: d\ndistributions: {d: {data: d.csv}, x: {pmf: {a: 1, b: 0}}}",
    ],
)
def test_a_file_may_have_more_outcomes(found, spec):
    assert "vacuous-bound" not in found("lint", spec + "\nrequirements: [H(x) <= 1]")


def test_unused_declarations_and_uncovered_harms(write, report):
    text = """
        values: {spare: 1, cell: 0.5, member: 0.2, share: P(heads)}
        possibilities: {idle: [a, b, c], rate: [member, 0.3, 0.4]}
        distributions:
          coin: {pmf: {heads: cell, tails: rest}, define: {won: heads, lost: tails}}
          die: {pmf: {one: 1}}
          shape: {graph: [coin]}
        harms:
          read: {when: won, cost: rate}
          unread: {when: won, cost: 1}
        requirements: [share > 0.1, risk(read) < 9, factorizes(shape)]
    """
    (spec,) = report("lint", write("spec.yaml", text))[1]["specs"]
    assert [(each["code"], each["message"].split()[-1]) for each in spec["diagnostics"]] == [
        *(("unused", name) for name in ("spare", "idle", "lost", "die")),
        ("uncovered-harm", "unread"),
    ]


@pytest.mark.parametrize(
    ("keys", "claim", "noted"),
    [
        ("", "f1 > 0.5", True),
        (", confidence: 95%", "f1 > 0.5", False),
        (", confidence: 95%", "{require: f1 > 0.5, confidence: none}", True),
        (", where: age > u", "f1 > 0.5", False),
        (", missing: unknown", "f1 > 0.5", False),
        ("", "f1 > u", False),
    ],
)
def test_the_note_on_what_is_not_known(found, keys, claim, noted):
    spec = f"possibilities: {{u: [0.1, 0.2, 0.3]}}\ndistributions: {{d: {{data: d.csv{keys}}}}}\n"
    assert ("no-epistemic-requirement" in found("lint", f"{spec}requirements: [{claim}]")) == noted


@pytest.mark.parametrize(
    ("claim", "codes"), [("f1 > 0.5", [0, 0]), ("f1 > 1", [0, 1]), ("f1 >= 0", [2, 2]), ("f1 > 5", [2, 2])]
)
def test_exit_codes(write, shell, claim, codes):
    write("safetyspec.yaml", f"distributions: {{d: {{data: d.csv}}}}\nrequirements: [{claim}]")
    assert [shell("lint")[0], shell("lint", "--strict")[0]] == codes


@pytest.mark.parametrize(
    ("requirement", "now", "exits", "warnings", "waived"),
    [
        ("P(heads) > 0.9", "2030-03-31T23:59:59+00:00", [0, 0], [], [True]),
        ("P(heads) > 0.9", "2030-04-01T08:00:00+09:00", [0, 0], [], [True]),
        ("P(heads) > 0.9", "2030-03-31T19:00:00-05:00", [1, 1], ["expired-waiver"], [False]),
        ("P(heads | edge) > 0.9", "2030-01-01T00:00:00+00:00", [0, 0], [], [True]),
        ("P(heads | edge) > 0.9", "2031-01-01T00:00:00+00:00", [3, 1], ["expired-waiver"], [False]),
        ("P(heads) > 0.1", "2030-01-01T00:00:00+00:00", [0, 1], ["stale-waiver"], [False]),
        ("P(heads) > 0.1, for_each: coin", "2030-01-01T00:00:00+00:00", [0, 0], [], [False, True]),
    ],
)
def test_waivers(write, report, monkeypatch, requirement, now, exits, warnings, waived):
    clock = types.SimpleNamespace(now=datetime.datetime.fromisoformat(now).astimezone)
    monkeypatch.setattr(results, "datetime", types.SimpleNamespace(datetime=clock, UTC=datetime.UTC))
    write(
        "safetyspec.yaml",
        "distributions: {coin: {pmf: {heads: 0.6, tails: 0.4, edge: 0}}}\n"
        f"requirements: [{{require: {requirement}, waiver: {{reason: later, until: 2030-03-31}}}}]",
    )
    code, found = report("check")
    (spec,) = found["specs"]
    assert [code, report("check", "--strict")[0]] == exits
    assert [each["code"] for each in spec["diagnostics"]] == warnings
    assert [each["waived"] for each in spec["results"]] == waived


def test_a_column_that_nobody_has_seen_may_be_of_any_type(found):
    claims = [
        "max(day) >= 2026-09-01",
        "last = 2026-09-01",
        'P("charged off") < 0.1',
        'P(if(big, town, "other") = "other") < 0.5',
    ]
    spec = {"values": {"last": "median(day)"}, "distributions": {"d": {"data": "d.csv"}}}
    assert found("lint", {**spec, "requirements": claims}) == ["no-epistemic-requirement"]


@pytest.mark.parametrize(
    ("declarations", "requirement"),
    [
        ("possibilities: {u: {between: [m.low, 2 * m.low]}}", "d.f1 - u > 0.5"),
        ("possibilities: {u: [low, 0.2, 0.3]}", "d.f1 - u > 0.5"),
        ("", "{require: d.f1 > 0.5, confidence: m.level}"),
        ("", "{require: d.f1 > 0.5, for_each: g, skip_groups_below: m.rows}"),
        ("", "'d.ece(bins = m.rows) < 0.5'"),
        ("  e: {data: e.csv, confidence: m.level}", "e.E(x) < 9"),
        ("  e: {data: e.csv, variables: {x: {between: [0, m.rows]}}}", "e.E(x) < 9"),
    ],
)
def test_a_fixed_number_may_wait_for_its_file(found, write, declarations, requirement):
    spec = "values: {m: {file: m.json}, low: m.low}\ndistributions:\n  d: {data: d.csv}\n"
    spec += f"{declarations}\nrequirements: [{requirement}, d.f1 > low]"
    assert found("lint", spec) == ["awaited-number"]
    write("m.json", '{"low": 0.1, "level": 0.9, "rows": 10}')
    assert set(found("lint", spec)) <= {"no-epistemic-requirement"}


def test_what_does_not_wait_is_still_linted(found, write, shell):
    spec = "values: {m: {file: m.json}, spare: 1}\npossibilities: {u: {between: [0, m.high]}}\n"
    spec += "distributions: {d: {data: d.csv}}\nrequirements: [f1 > u, f1 >= 0]"
    assert found("lint", spec) == ["unused", "awaited-number", "vacuous-bound"]
    spec = spec.replace("f1 >= 0", "f1 >= 0.5")
    assert [shell(command, write("spec.yaml", spec))[0] for command in ("lint", "check")] == [0, 2]
    for broken in (spec.replace("f1 >= 0.5", "f1 >= 5"), spec.replace("m.high", "m.high * f1")):
        assert shell("lint", write("spec.yaml", broken))[0] == 2


def test_the_default_file_may_answer_what_a_table_cannot(found):
    claims = [
        "P(job = pilot) <= 0.5",
        {"require": "P(job = a) <= 0.5", "confidence": 0.95},
        {"require": "P(job = a) <= 0.5", "for_each": "town"},
        'risk("small") <= 1',
    ]
    spec = {**DECLARED, "under": "rows", "requirements": claims}
    assert "uncovered-harm" not in found("lint", spec)
