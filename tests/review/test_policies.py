"""A spec can add to a policy or waive part of it, and can weaken it in no other way."""

import datetime
import subprocess

import pytest
from jsonschema import Draft7Validator

from safetyspec.spec.schema import spec_schema

# In group a the recall is 3/4, in b it is 1/4, and in all it is 1/2. 4 of the 10 rows are missed.
ROWS = {
    "variables": ["g", "label", "prediction"],
    "counts": [
        *(["a", 1, 1, 3], ["a", 1, 0, 1], ["a", 0, 0, 1], ["a", 0, 1, 0]),
        *(["b", 1, 1, 1], ["b", 1, 0, 3], ["b", 0, 0, 1], ["b", 0, 1, 0]),
    ],
}
FLOOR = {"parameters": {"floor": {"default": 0.6, "between": [0.4, 1]}}}
MISSED = {"missed": {"when": "label and not prediction", "cost": 100}}
FAIR = {"fair": {"require": "recall >= 0.9", "for_each": "g"}}
TERMS = {"requirement": "p/fair", "reason": "new", "until": "2099-01-01"}
STRESS = {"stress": {"variables": ["crash"], "pmf": {"yes": 0.3, "no": 0.7}}}
CALM = {"variables": ["crash"], "pmf": {"yes": 0.01, "no": 0.99}}


@pytest.fixture
def files(write):
    def save(policy, spec, folder="."):
        write(f"{folder}/policy.yaml", {"policy": {}, **policy})
        whole = {"include": {"p": "policy.yaml"}, "distributions": {"rows": ROWS}, **spec}
        return write(f"{folder}/spec.yaml", whole)

    return save


@pytest.fixture
def check(files, report):
    return lambda policy, spec, *words: report("check", files(policy, spec), *words)[1]["specs"][0]


def errors(spec):
    return [each["code"] for each in spec["diagnostics"] if each["level"] == "error"]


def entry(**keys):
    return {"include": {"p": {"file": "policy.yaml", **keys}}}


def defining(**definitions):
    return {"distributions": {"rows": {**ROWS, "define": definitions}}}


STILL_FAILS = {
    "a value": ({"values": {"least": 0.6}}, "recall >= least", {"values": {"least": 0}}, 0.5),
    "a value named like a statistic": ({}, "recall >= 0.6", {"values": {"recall": 1}}, 0.5),
    "a metric named like a statistic": ({}, "mae <= 0.1", {"metrics": {"mae": "0 * recall"}}, 0.4),
    "a metric": ({"metrics": {"m": "recall"}}, "rows.m >= 0.6", {"metrics": {"m": "1 + recall"}}, 0.5),
    "a definition named like a value": ({"values": {"k": 1}}, "E(k * label) <= 0.5", defining(k="0"), 0.8),
    "a definition named like a statistic": ({}, "P(label > recall) <= 0.5", defining(recall="2"), 0.8),
    "a value named like a variable": ({}, "P(g = a) <= 0.1", {"values": {"g": 1, "a": 2}}, 0.5),
    "a possibility": (
        {"possibilities": {"u": {"between": [0.4, 0.7]}}},
        "recall >= u",
        {"possibilities": {"u": {"between": [0, 0.1]}}},
        0.5,
    ),
    "a distribution": (
        {"distributions": STRESS},
        "P(stress.crash) <= 0.1",
        {"distributions": {"stress": CALM}},
        0.3,
    ),
    "a distribution of one variable": (
        {"distributions": {"coin": {"pmf": {"heads": 0.3, "tails": 0.7}}}},
        "P(coin.coin = heads) <= 0.1",
        {},
        0.3,
    ),
    "a law's keyword": (
        {"values": {"mean": 3}, "distributions": {"wait": {"law": "normal(mean = mean, sd = 1)"}}},
        "E(wait) <= 1",
        {"values": {"mean": 0}},
        3,
    ),
    "harm_threshold": ({"harms": MISSED}, "P(harm) <= 0.1", {"harm_threshold": 1000}, 0.4),
    "harms that exceed the policy's threshold together": (
        {"harms": {**MISSED, "b": {"when": "g = b", "cost": 100}}, "harm_threshold": 150},
        "P(harm) <= 0.1",
        {"harm_threshold": 1000},
        0.3,
    ),
    "a higher threshold for the spec's own harm": (
        {"harm_threshold": 50},
        "P(harm) <= 0.1",
        {"harms": MISSED, "harm_threshold": 1000},
        0.4,
    ),
    "a gain": ({"harms": MISSED}, "risk <= 10", {"harms": {"gain": {"when": "label", "cost": -900}}}, 40),
    "a definition named cost": ({"harms": MISSED}, "E(cost) <= 10", defining(cost="0"), 40),
    "a harm included twice": (
        {"harms": MISSED},
        "risk <= 10",
        {"include": {"p": "policy.yaml", "q": "./policy.yaml"}},
        40,
    ),
}


@pytest.mark.parametrize(("policy", "claim", "spec", "value"), STILL_FAILS.values(), ids=STILL_FAILS)
def test_the_spec_does_not_change_what_the_policy_means(check, policy, claim, spec, value):
    found = check({**policy, "requirements": {"r": claim}}, spec)
    assert errors(found) == []
    result = found["results"][0]
    assert (result["id"], result["verdict"], result["value"]) == ("p/r", "fail", pytest.approx(value))


def test_the_specs_graph_does_not_replace_the_policys(check):
    policy = {
        "distributions": {"dag": {"graph": ["label", "prediction"]}},
        "requirements": ["rows.factorizes(dag)"],
    }
    (result,) = check(policy, {"distributions": {"rows": ROWS, "dag": {"graph": "label -> prediction"}}})[
        "results"
    ]
    assert result["verdict"] == "fail"


def test_a_samples_confidence_does_not_replace_the_policys(check):
    policy = {"requirements": {"r": {"require": "recall >= 0.3", "confidence": "95%"}}}
    (result,) = check(policy, {"distributions": {"rows": {**ROWS, "confidence": "51%"}}})["results"]
    assert (result["verdict"], result["confidence"]) == ("inconclusive", 0.95)


RANKS = {"policy": FLOOR, "values": {"least": 0.6}, "requirements": {"r": "recall >= max(floor, least)"}}
OWN = {"distributions": STRESS, "requirements": {"r": "P(crash) <= 0.1"}}
REFUSED = {
    "with, below the limits": (RANKS, entry(**{"with": {"floor": 0.1}}), "", "out-of-range"),
    "with, a statistic": (RANKS, entry(**{"with": {"floor": "recall"}}), "", "not-constant"),
    "with, a private value": (RANKS, entry(**{"with": {"least": 0.1}}), "", "unknown-parameter"),
    "set, below the limits": (RANKS, {}, "--set p.floor=0.1", "out-of-range"),
    "set, through a value": (
        RANKS,
        {**entry(**{"with": {"floor": "mine"}}), "values": {"mine": 0.5}},
        "--set mine=0",
        "out-of-range",
    ),
    "set, a private value": (RANKS, {}, "--set p.least=0.1", "unknown-name"),
    "set, a private value by its full name": (RANKS, {}, "--set p/least=0.1", "unknown-name"),
    "a value of the full name": (RANKS, {"values": {"p/least": 0}}, "", "repeated-name"),
    "reading a private value": (RANKS, {"requirements": ["recall >= `p/least`"]}, "", "unknown-name"),
    "the same id": (RANKS, {"requirements": {"p/r": "recall >= 0.1"}}, "", "repeated-name"),
    "the same harm": (
        {"harms": MISSED, "requirements": ["risk <= 9"]},
        {"harms": MISSED},
        "",
        "repeated-name",
    ),
    "a metric of the spec": ({"requirements": ["m >= 1"]}, {"metrics": {"m": "recall"}}, "", "unknown-name"),
    "reading a private distribution": (OWN, {"requirements": ["P(crash) < 1"]}, "", "unknown-name"),
    "the spec's default": (OWN, {"under": "calm", "distributions": {"calm": CALM}}, "", "ambiguous"),
    "under, against the policy's own": (
        {**OWN, "under": "stress"},
        {**entry(under="calm"), "distributions": {"calm": CALM}},
        "",
        "misplaced-key",
    ),
    "a missing policy": (RANKS, {"include": {"p": "absent.yaml"}}, "", "missing-file"),
    "a circle": ({**RANKS, "include": {"again": "policy.yaml"}}, {}, "", "circular"),
    "a group of another variable": (
        {"requirements": FAIR},
        {"waivers": [{**TERMS, "group": {"label": 1}}]},
        "",
        "unknown-group",
    ),
    "a while that reads no rows": (
        {"requirements": FAIR},
        {"waivers": [{**TERMS, "while": "level > 0.5"}], "values": {"level": 1}},
        "",
        "nothing-to-restrict",
    ),
    "a while with an unknown name": (
        {"requirements": FAIR},
        {"waivers": [{**TERMS, "while": "recal > 0.5"}]},
        "",
        "unknown-name",
    ),
    "a waiver of a whole policy": (
        {"requirements": FAIR},
        {"waivers": [{**TERMS, "requirement": "p"}]},
        "",
        "unknown-requirement",
    ),
    "a waiver with no owner": (
        {"policy": {"waivers": {"owner": "required"}}, "requirements": FAIR},
        {"waivers": [TERMS]},
        "",
        "forbidden-waiver",
    ),
}


@pytest.mark.parametrize(("policy", "spec", "words", "code"), REFUSED.values(), ids=REFUSED)
def test_what_would_weaken_a_policy_is_refused(check, policy, spec, words, code):
    assert errors(check(policy, spec, *words.split())) == [code]


def test_a_policy_between_does_not_lift_the_bounds_of_the_one_below(check, write):
    write("base.yaml", {"policy": {**FLOOR, "waivers": "none"}, "requirements": {"r": "recall >= floor"}})
    tier = {"include": {"base": "base.yaml"}}
    assert errors(check(tier, {"waivers": [{**TERMS, "requirement": "p/base/r"}]})) == ["forbidden-waiver"]
    assert errors(check(tier, {}, "--set", "p/base.floor=0.4")) == ["unknown-name"]
    (result,) = check(tier, {}, "--only", "p/base")["results"]
    assert (result["id"], result["file"], result["verdict"]) == ("p/base/r", "base.yaml", "fail")


def test_a_parameter_is_set_and_references_reach_the_result(check):
    policy = {"policy": FLOOR, "requirements": {"r": {"require": "recall >= floor", "references": ["4.1"]}}}
    (result,) = check(policy, {}, "--set", "p.floor=0.4")["results"]
    assert (result["verdict"], result["references"]) == ("pass", ["4.1"])


@pytest.mark.parametrize(("days", "codes"), [(30, []), (32, ["forbidden-waiver"])])
def test_the_longest_waiver_counts_from_today(check, days, codes):
    until = datetime.datetime.now(datetime.UTC).date() + datetime.timedelta(days)
    policy = {"policy": {"waivers": {"longest": "30 days"}}, "requirements": FAIR}
    assert errors(check(policy, {"waivers": [{**TERMS, "until": until}]})) == codes


WAIVED = {
    "one group": ([{"group": {"g": "B"}}], [False, True]),
    "no such group": ([{"group": {"g": "c"}}], [False, False]),
    "while, in each group": ([{"while": "recall >= 0.5"}], [True, False]),
    "while, undefined": ([{"while": "recall(given not label) >= 0.1"}], [False, False]),
    "the second of two": ([{"while": "recall >= 0.5"}, {"group": {"g": "b"}}], [True, True]),
    "expired": ([{"until": "2020-01-01"}], [False, False]),
}


@pytest.mark.parametrize(("waivers", "waived"), WAIVED.values(), ids=WAIVED)
def test_a_waiver_applies_to_its_groups_while_its_claim_passes(check, waivers, waived):
    found = check({"requirements": FAIR}, {"waivers": [TERMS | each for each in waivers]})
    assert [each["waived"] for each in found["results"]] == waived


def test_while_skips_the_groups_that_its_requirement_skips(check):
    # The group with no positive label has 2 rows, and no recall.
    fair = {"require": "recall >= 0.9", "for_each": "label", "skip_groups_below": 3}
    found = check({"requirements": {"fair": fair}}, {"waivers": [{**TERMS, "while": "recall >= 0.4"}]})
    assert [each["waived"] for each in found["results"]] == [True]


def test_a_waiver_may_name_a_column_of_for_columns(check):
    rare = {"require": "P(column) <= 0.1", "for_columns": {"column": ["label", "prediction"]}}
    waiver = {**TERMS, "group": {"column": "prediction"}, "while": "P(column) <= 0.9"}
    found = check({"requirements": {"fair": rare}}, {"waivers": [waiver]})
    assert [each["waived"] for each in found["results"]] == [False, True]


def test_the_schema_takes_policies_and_the_specs_that_include_them():
    validator = Draft7Validator(spec_schema())
    validator.validate({"policy": {**FLOOR, "waivers": {"longest": "9 days"}}, "requirements": FAIR})
    waiver = {**TERMS, "group": {"g": "a"}, "while": "recall > 0.5"}
    validator.validate({**entry(**{"with": {"floor": 1}}), "waivers": [waiver]})
    assert not validator.is_valid({"policy": {}})


def test_while_is_judged_in_the_requirements_distribution(check):
    spec = {
        "under": "calm",
        "distributions": {"calm": CALM, **STRESS},
        "waivers": [{**TERMS, "while": "P(crash) <= 0.2"}],
    }
    (result,) = check({"requirements": {"fair": "P(stress.crash) <= 0.1"}}, spec)["results"]
    assert not result["waived"]


def test_a_folder_passes_over_policies_and_lint_takes_them(files, report):
    claims = ["holdout.auc >= floor", "risk(missed) <= 5", {"require": "recall >= 0.5", "under": "live"}]
    files({"policy": {"parameters": {"floor": {}}}, "requirements": claims}, {}, "all")
    assert [each["path"] for each in report("check", "all")[1]["specs"]] == ["all/spec.yaml"]
    assert errors(report("check", "all/policy.yaml")[1]["specs"][0]) == ["policy-alone"]
    assert report("lint", "--strict", "all/policy.yaml")[0] == 0
    assert report("diff", "all/policy.yaml", "all/policy.yaml")[1]["changes"] == []


def waiving(**keys):
    return {"requirements": FAIR}, {"waivers": [TERMS | keys]}


def bounding(**keys):
    return {"policy": FLOOR | keys, "requirements": {"r": "recall >= floor"}}, {}


MATCHING = {"requirements": [{"require": "P(x) < 0.8", "for_columns": {"x": ["in_*"]}}]}
EDITS = {
    "a private value": ((RANKS, {}), ({**RANKS, "values": {"least": 0.7}}, {}), ["stronger"]),
    "with": (bounding(), (bounding()[0], entry(**{"with": {"floor": 0.5}})), ["weaker"]),
    "wider limits": (bounding(), bounding(parameters={"floor": {"default": 0.6}}), ["weaker"]),
    "longer waivers": (bounding(waivers={"longest": "9 days"}), bounding(), ["weaker"]),
    "a lower limit": (
        bounding(),
        bounding(parameters={"floor": {"default": 0.6, "between": [0.3, 1]}}),
        ["weaker"],
    ),
    "a higher limit": (
        bounding(parameters={"floor": {"default": 0.6, "between": [0.4, 0.9]}}),
        bounding(),
        ["weaker"],
    ),
    "a value becomes a parameter": (
        ({"values": {"floor": 0.6}, "requirements": {"r": "recall >= floor"}}, {}),
        bounding(),
        ["weaker"],
    ),
    "no owner": (bounding(waivers={"owner": "required"}), bounding(), ["weaker"]),
    "the policy goes by another name": (
        (RANKS, {"requirements": ["recall > 0.1"]}),
        (RANKS, {"requirements": ["recall > 0.1"], "include": {"q": "policy.yaml"}}),
        ["weaker"],
    ),
    "another distribution for the policy": (
        *(
            (
                {"requirements": ["recall > 0.1"]},
                {**entry(under=name), "distributions": {"rows": ROWS, "more": ROWS}},
            )
            for name in ("rows", "more")
        ),
        ["unclear", "unclear"],
    ),
    "no harm_threshold": (
        ({"harm_threshold": 50, "requirements": ["recall > 0.1"]}, {"harms": MISSED}),
        ({"requirements": ["recall > 0.1"]}, {"harms": MISSED}),
        ["weaker"],
    ),
    "no waivers": (bounding(), bounding(waivers="none"), ["stronger"]),
    "the spec becomes a policy": ((RANKS, {}), (RANKS, {"policy": {}}), ["weaker"]),
    "a statistic that the spec's values shadow": (
        ({"requirements": {"r": "recall >= 0.6"}}, {"values": {"recall": 1, "precision": 1}}),
        ({"requirements": {"r": "precision >= 0.6"}}, {"values": {"recall": 1, "precision": 1}}),
        ["unclear"],
    ),
    "the policy's harm_threshold": (
        ({"harm_threshold": 50, "requirements": ["P(harm) < 0.1"]}, {"harms": MISSED, "harm_threshold": 90}),
        ({"harm_threshold": 70, "requirements": ["P(harm) < 0.1"]}, {"harms": MISSED, "harm_threshold": 90}),
        ["weaker"],
    ),
    "a narrower waiver": (waiving(), waiving(group={"g": "a"}), ["stronger"]),
    "another group": (waiving(group={"g": "a"}), waiving(group={"g": "b"}), ["stronger", "weaker"]),
    "a looser while": (
        waiving(**{"while": "recall > 0.5"}),
        waiving(**{"while": "recall > 0.4"}),
        ["weaker"],
    ),
    "no while": (waiving(**{"while": "recall > 0.5"}), waiving(), ["weaker"]),
    "a definition for a new requirement": (
        (RANKS, {}),
        (RANKS, {**defining(x="g = a", y="not x"), "requirements": ["P(y) < 0.9"]}),
        ["stronger"],
    ),
    "a definition that an old requirement reads through a pattern": (
        (MATCHING, defining(in_a="g = a")),
        (MATCHING, {**defining(in_a="g = b"), "requirements": ["P(in_a) < 0.9"]}),
        ["stronger", "unclear"],
    ),
    "a definition that an old requirement reads too": (
        ({"requirements": ["P(y) < 0.8"]}, defining(x="g = a", y="not x")),
        (
            {"requirements": ["P(y) < 0.8"]},
            {**defining(x="g = b", y="not x"), "requirements": ["P(x) < 0.9"]},
        ),
        ["stronger", "unclear"],
    ),
}


@pytest.mark.parametrize(("old", "new", "effects"), EDITS.values(), ids=EDITS)
def test_diff_gives_each_edit_its_effect(files, report, old, new, effects):
    _, found = report("diff", files(*old, "old"), files(*new, "new"))
    assert found["diagnostics"] == []
    assert sorted(each["effect"] for each in found["changes"]) == effects


@pytest.fixture
def commit():
    def save():
        for words in ("init", "add .", "-c user.name=a -c user.email=a@example.com commit -m step"):
            subprocess.run(["git", *words.split()], check=True, capture_output=True)

    return save


def test_base_closes_the_gate_when_only_the_policy_is_loosened(write, report, commit):
    write("policies/p.yaml", "policy: {}\nrequirements:\n  r: recall >= 0.6")
    write("models/m.yaml", {"include": {"p": "../policies/p.yaml"}, "distributions": {"rows": ROWS}})
    commit()
    write("policies/p.yaml", "policy: {}\nrequirements:\n  r: recall >= 0.5")
    code, found = report("diff", "--base", "HEAD", "models")
    (change,) = found["changes"]
    assert (code, change["effect"], change["file"], change["line"]) == (1, "weaker", "policies/p.yaml", 3)
    assert change["spec"] == "models/m.yaml"


@pytest.mark.parametrize("changed", ["rows.csv", "run.json"])
def test_tracked_data_and_measured_values_are_evidence(write, report, commit, changed):
    write("rows.csv", "x\n1\n")
    write("run.json", '{"f1": 0.8}')
    sources = {
        "values": {"run": {"file": "run.json", "measured": True}},
        "distributions": {"d": {"data": "rows.csv"}},
    }
    write("spec.yaml", {**sources, "requirements": ["E(x) > 1", "run.f1 > 0.7"]})
    commit()
    assert report("diff", "--strict", "--base", "HEAD", "spec.yaml")[0] == 0
    write(changed, {"rows.csv": "x\n2\n", "run.json": '{"f1": 0.9}'}[changed])
    code, found = report("diff", "--base", "HEAD", "spec.yaml")
    assert (code, [each["effect"] for each in found["changes"]]) == (0, ["evidence"])
    assert report("diff", "--strict", "--base", "HEAD", "spec.yaml")[0] == 1


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ("0.6", "floor", "unclear"),
        ("floor", "other", "unclear"),
        ("least", "other", "unclear"),
        ("floor", "2 * floor - 0.6", "unclear"),
        ("max(floor, 0.5)", "floor", "unclear"),
        ("max(floor, 0.5)", "max(floor, 0.1)", "weaker"),
        ("max(least, 0.1)", "max(least, 0.5)", "stronger"),
    ],
)
def test_a_policy_is_compared_at_more_than_its_defaults(write, report, old, new, effect):
    def policy(bound):
        parameters = {**FLOOR["parameters"], "other": {"default": 0.6}}
        rest = {"values": {"least": "floor"}, "requirements": {"r": f"recall >= {bound}"}}
        return {"policy": {"parameters": parameters}, **rest}

    _, found = report("diff", write("old.yaml", policy(old)), write("new.yaml", policy(new)))
    assert [each["effect"] for each in found["changes"]] == [effect]


@pytest.mark.parametrize(("own", "level"), [({}, "none"), ({"confidence": "60%"}, "60%")])
def test_confidence_counts_for_a_sample_that_only_a_waiver_reads(write, report, own, level):
    def spec(**keys):
        waiver = {"while": "live.recall >= 0.3 and rows.recall > 0.1", "reason": "new", "until": "2099-01-01"}
        return {
            "distributions": {"rows": ROWS | own, "live": ROWS | {"confidence": "99.9%"}},
            "requirements": {"r": {"require": "rows.recall >= 0.99", "waiver": waiver, **keys}},
        }

    files = write("old.yaml", spec()), write("new.yaml", spec(confidence=level))
    assert [report("check", each)[0] for each in files] == [1, 0]
    assert [each["effect"] for each in report("diff", *files)[1]["changes"]] == ["weaker"]


GAIN = {"gain": {"when": "label or not label", "cost": -100, "threshold": 0}}
KEPT, RISK = {"kept": "recall > 0.1"}, {"r": "risk <= 1"}
MOVES = {
    "a requirement leaves the cap on thresholds": (
        ({"harm_threshold": 5, "requirements": KEPT | {"r": "P(harm) <= 1%"}}, {}),
        ({"harm_threshold": 5, "requirements": KEPT}, {"requirements": {"r": "P(harm) <= 1%"}}),
        {
            "harms": {
                "missed": MISSED["missed"] | {"threshold": 500},
                "rare": {"when": "prediction and not label", "cost": 1},
            }
        },
    ),
    "a requirement comes to see a gain": (
        ({"requirements": KEPT | RISK}, {}),
        ({"requirements": KEPT}, {"requirements": RISK}),
        {"harms": MISSED | GAIN},
    ),
    "a gain joins the policy": (
        ({"requirements": RISK}, {"harms": MISSED | GAIN}),
        ({"requirements": RISK, "harms": GAIN}, {"harms": MISSED}),
        {},
    ),
}


@pytest.mark.parametrize(("old", "new", "both"), MOVES.values(), ids=MOVES)
def test_a_move_between_files_can_open_the_gate(files, report, old, new, both):
    specs = files(old[0], old[1] | both, "old"), files(new[0], new[1] | both, "new")
    assert [report("check", each)[0] for each in specs] == [1, 0]
    assert [each["effect"] for each in report("diff", *specs)[1]["changes"]] == ["unclear"]


@pytest.mark.parametrize(
    ("keys", "top", "effect"),
    [
        ({"confidence": "none"}, {}, "weaker"),
        ({"confidence": "60%"}, {}, "unclear"),
        ({}, {"harm_threshold": 5}, "weaker"),
    ],
)
def test_a_policy_by_itself_answers_for_any_spec(write, report, keys, top, effect):
    old = write("old.yaml", {"policy": {}, **top, "requirements": {"r": "P(harm) <= 1%"}})
    new = write("new.yaml", {"policy": {}, "requirements": {"r": {"require": "P(harm) <= 1%", **keys}}})
    code, found = report("diff", old, new)
    assert code == 1
    assert effect in [each["effect"] for each in found["changes"]]
