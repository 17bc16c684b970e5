"""Each bad spec beside the fault that it must give."""

import pytest
import yaml

from tests.support import check, errors

LOANS = {
    "variables": ["job", "decision", "late"],
    "counts": {
        "clerk": {"grant": {"yes": 1, "no": 9}, "refuse": {"yes": 2, "no": 3}},
        "late": {"grant": {"yes": 1, "no": 4}, "refuse": {"yes": 6, "no": 1}},
    },
}
BASE = {
    "values": {"limit": 5, "job_limit": "0.1 bits"},
    "possibilities": {"abroad": ["clerk", "pilot"], "cap": [1, 2, 3]},
    "distributions": {"loans": LOANS},
}

CLAIMS = [
    ("P(decision = grnat) > 0", "unknown-outcome", '"grant"', "grnat"),
    ("P(decision in {grant, refus}) > 0", "unknown-outcome", '"refuse"', "refus"),
    ("P(decison = grant) > 0", "unknown-name", '"decision"', "decison"),
    ("P(job = abroad) > 0", "unknown-outcome", "pilot", "abroad"),
    ("P(job = decision) > 0", "no-shared-outcome", "clerk", "decision"),
    ("H(late) > 0", "ambiguous", "`late`", "late"),
    ("P(job) > 0", "not-an-event", "job = clerk", "job"),
    ("E(job) > 0", "not-a-number", "clerk", "job"),
    ("job = clerk", "unknown-name", "inside a statistic", "job"),
    ("acuracy > 0.9", "unknown-name", '"accuracy"', "acuracy"),
    ("recall > 0.9", "no-role", "label", "recall"),
    ("risk < 1", "no-harms", "harms", "risk"),
    ("laons.P(grant) > 0", "unknown-distribution", '"loans"', "laons.P"),
    ("log(2) > 0", "unknown-function", "log2", "log"),
    ("P(grant) < limit", "out-of-range", "5%", "limit"),
    ("P(grant) < cap", "out-of-range", "2%", "cap"),
    ("highest(P(grant)) > -0.1", "out-of-range", "-0.1", "-0.1"),
    ("gap(P(grant) by job) < 20", "out-of-range", "20%", "20"),
    ("ratio(P(grant) by job) < 1.25", "out-of-range", ">= 0.8", "1.25"),
    ("P(grant) = 0.5 within 2", "out-of-range", "2%", "2"),
    ("quantile(grant, 95) < 2", "out-of-range", "95%", "95"),
    ("P(grant) < job_limit", "bad-unit", "information", "job_limit"),
    ("independent(job; decision) within 0.1", "missing-unit", "bits", "0.1"),
    ("independent(job; job)", "overlapping-sets", "job", "independent(job; job)"),
    ("E(cap) > 0", "unknown-as-variable", "lowest", "E(cap)"),
    ("independent(job; abroad)", "unknown-as-variable", "abroad", "independent(job; abroad)"),
    ("H(job, cap) < 1", "unknown-as-variable", "cap", "H(job, cap)"),
    ("cov(grant, cap = 2) = 0", "unknown-as-variable", "cap", "cov(grant, cap = 2)"),
    ("E(min(grant, 250,000)) > 0", "syntax", "250_000", ","),
    ("H(bins(grant, 1,500)) > 0", "syntax", "1_500", ","),
    ("E(MIN(grant, 25,500)) > 0", "syntax", "25_500", ","),
    ("H(bins(grant,30,000)) > 0", "syntax", "30_000", ","),
    ("P(grant by job) > 0", "bad-arguments", "gap", "job"),
    ("cov(grant) > 0", "bad-arguments", "cov(x, y)", "cov(grant)"),
    ("H(bins(grant, 2, 1)) > 0", "bad-arguments", "rise", "1"),
    ("separated(job; decision)", "wrong-kind", "graph", "separated(job; decision)"),
    ("P(grant > 2026-01-01) > 0", "not-a-date", "date", "grant"),
    ("limit", "not-an-event", "claim", "limit"),
    ("f1_macro > 0.9", "unknown-name", "write f1(average = macro)", "f1_macro"),
    ("disparate_impact(job) > 0.8", "unknown-function", "ratio(selection_rate", "disparate_impact"),
    ("P(bins(grant, 1, 2) = 1-2) > 0", "unquoted-outcome", 'quotes: "1-2"', "1-2"),
    ("recall(positive = grant) > 0", "bad-arguments", "class = c", "recall(positive = grant)"),
    ("TV(job || job, bins = 1) < 0.1", "bad-arguments", "from 2", "1"),
]


def only_error(spec):
    (error,) = errors(check(spec))
    return error, f"{error.message} {error.hint}"


@pytest.mark.parametrize(("claim", "code", "words", "marked"), CLAIMS, ids=[case[0] for case in CLAIMS])
def test_a_bad_claim_is_named_and_marked(claim, code, words, marked):
    error, text = only_error({**BASE, "requirements": [claim]})
    column, width, line = error.span[2:5]
    assert (error.code, line[column - 1 :][:width]) == (code, marked)
    assert words in text


def test_all_independent_faults_come_in_one_run():
    report = check({**BASE, "requirements": [case[0] for case in CLAIMS]})
    assert [error.code for error in errors(report)] == [case[1] for case in CLAIMS]


DISTRIBUTIONS = [
    ("{pmf: {a: 0.5, b: 0.4}}", "bad-sum", "0.9"),
    ("{pmf: {a: 0.7, b: 0.4, c: rest}}", "bad-sum", "1.1"),
    ("{pmf: {a: rest, b: rest}}", "repeated-rest", "rest"),
    ("{pmf: {a: 0 - 1, b: 2}}", "bad-cell", "-1"),
    ("{pmf: {a: 0/0, b: 1}}", "bad-cell", "undefined"),
    ("{pmf: {a: inf, b: 1}, normalize: true}", "bad-cell", "inf"),
    ("{pmf: {a: 0, b: 0}, normalize: true}", "bad-sum", "0"),
    ("{pmf: {1: 0.5, 1.0: 0.5}}", "repeated-cell", "twice"),
    ("{pmf: {yes: 0.5, true: 0.5}}", "repeated-cell", "twice"),
    ("{pmf: {a: {b: 1}}}", "bad-table", "variables"),
    ("{variables: {d: [a, b]}, pmf: {a: 0.5, c: 0.5}}", "unknown-outcome", '"c"'),
    ("{variables: {d: [a, b]}, pmf: {a: 0.9999999}}", "bad-sum", "exactly"),
    ("{variables: [d, e], pmf: {a: {left: 0.5}, b: {letf: 0.5}}}", "missing-cell", "left out"),
    ("{counts: {a: 1.5, b: 2}}", "bad-cell", "whole"),
    ("{counts: {a: 0, b: 0}}", "no-rows", "no rows"),
    ("{counts: {a: 1, b: 2}, confidence: 95}", "out-of-range", "95%"),
    ("{pmf: {a: 1}, define: {u: v, v: u}}", "circular", "u → v → u"),
    ("{pmf: {a: 1}, define: {d: 1}}", "repeated-name", "already"),
    ("{pmf: {a: 1}, label: d, positive: b}", "unknown-outcome", "positive"),
    ("{pmf: {a: P(d = a), b: rest}}", "circular", "itself"),
]


@pytest.mark.parametrize(
    ("distribution", "code", "words"), DISTRIBUTIONS, ids=[case[0] for case in DISTRIBUTIONS]
)
def test_a_bad_distribution_is_named(distribution, code, words):
    error, text = only_error(f"distributions:\n  d: {distribution}\nrequirements: [H(d) >= 0]")
    assert (error.code, error.span.line) == (code, 2)
    assert words in text


SPECS = {
    "a misspelt outcome does not send a claim to another distribution": (
        """
        under: new
        distributions: {new: {variables: [x], pmf: {a: 1}}, old: {variables: [x], pmf: {a: 0.5, b: 0.5}}}
        requirements: [P(x = b) >= 0.1]
        """,
        "unknown-outcome",
    ),
    "a bare outcome does not restrict only one of two that have its variable": (
        """
        distributions: {new: {variables: [x], pmf: {a: 1}}, old: {variables: [x], pmf: {a: 0.5, b: 0.5}}}
        requirements: [{require: new.P(a) >= old.P(a), given: not b}]
        """,
        "ambiguous",
    ),
    "a value does not stand in for a variable": (
        "{values: {x: 1}, distributions: {d: {variables: [x], pmf: {5: 1}}}, requirements: [E(x) < 2]}",
        "ambiguous",
    ),
    "an unknown does not stand in for a variable": (
        """
        possibilities: {x: [a, b]}
        distributions: {d: {variables: [x], pmf: {a: 0.5, b: 0.2, c: 0.3}}}
        requirements: [possible(x = a)]
        """,
        "ambiguous",
    ),
    "7 is not 007": (
        "{distributions: {d: {pmf: {007: 1}}}, requirements: [P(d = 7) < 1]}",
        "unknown-outcome",
    ),
    "an event under positive: no could be either class": (
        """
        distributions:
          d: {variables: {label: [0, 1], s: [1, 2]}, pmf: uniform, prediction: s > 1, positive: 0}
        requirements: [recall > 0]
        """,
        "ambiguous",
    ),
    "a constant 1 beside the classes 1 and 2 could be either": (
        """
        distributions: {d: {variables: [label, prediction], counts: {1: {1: 5}, 2: {1: 5}}, positive: 2}}
        requirements: [recall > 0.9]
        """,
        "ambiguous",
    ),
    "scores must be probabilities": (
        """
        distributions: {d: {variables: {label: [0, 1], score: [1, 9]}, pmf: uniform}}
        requirements: [brier < 1]
        """,
        "score-range",
    ),
    "given must restrict something": (
        "{values: {p: P(a)}, distributions: {d: {pmf: {a: 1}}}, requirements: [{require: p > 0, given: a}]}",
        "fixed-value",
    ),
    "confidence needs a sample": (
        "{distributions: {d: {pmf: {a: 1}}}, requirements: [{require: P(a) > 0, confidence: 95%}]}",
        "no-sample",
    ),
    "a harm must be able to happen somewhere": (
        "{distributions: {d: {pmf: {a: 1}}}, harms: {h: {when: b, cost: 1}}, requirements: [P(a) > 0]}",
        "unknown-name",
    ),
    "definitions cannot double for ever": (
        yaml.safe_dump(
            {
                "distributions": {
                    "v0": {"pmf": {2: 1}, "define": {f"v{n + 1}": f"v{n} + v{n}" for n in range(60)}}
                },
                "requirements": ["E(v60) > 0"],
            }
        ),
        "too-large",
    ),
    **{
        f"the bare list {pair} reads like an interval": (
            f"values: {{low: 0.3, high: 0.7}}\npossibilities: {{u: {pair}}}\nrequirements: [u != 0.5]",
            "two-numbers",
        )
        for pair in ("[5%, 40%]", "[low, high]", "[0, 2/3]")
    },
    **{
        f"{claim} has two readings beside {extra}": (
            f"""
            possibilities: {{site: [town, moon]}}
            distributions:
              d: {{variables: {{site: [town, moon], label: [1, 2], cls: [1, 2], x: [1, 0]}},
                pmf: uniform, {extra}}}
            requirements: ["{claim}"]
            """,
            "ambiguous",
        )
        for claim, extra in (
            ("P(x and site = moon) < 1", "score: x"),
            ("E(label) < 1", "label: x"),
            ("P(prediction = 1) < 1", "label: x, prediction: cls, positive: 2"),
        )
    },
    "a sum that overflows cannot be scaled": (
        "distributions: {d: {pmf: {x: 1e308, y: 1e308}, normalize: true}}\nrequirements: [P(x) <= 0.1]",
        "bad-sum",
    ),
    "a table has a limit on cells": (
        yaml.safe_dump(
            {
                "distributions": {
                    "d": {"variables": {f"v{n}": ["a", "b"] for n in range(28)}, "pmf": "uniform"}
                },
                "requirements": ["H(v0) > 0"],
            }
        ),
        "too-large",
    ),
}


@pytest.mark.parametrize("case", SPECS)
def test_a_doubtful_spec_is_refused(case):
    spec, code = SPECS[case]
    assert only_error(spec)[0].code == code
