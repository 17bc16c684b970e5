"""Which groups there are, what each says of its rows, and when one of many fails."""

import pytest
from scipy.stats import binom

from tests.support import results

every_way = pytest.mark.parametrize("way", ["small", "large", "frame"])

TRIAL = "sex,age,years,site,cured", {"m,young,20,a,1": 20, "m,old,70,b,0": 12, "f,young,30,a,1": 15}
DECLARED = {"sex": ["m", "f"], "age": ["young", "old"]}


def counts(found):
    return {" ".join(each.group.values()): each.value for each in found}


def each(*variables, require="count >= 10", **keys):
    return {"require": require, "for_each": variables, **keys}


@every_way
def test_a_combination_with_no_rows_is_a_group(judged):
    *crossed, smallest, gap = judged(
        *TRIAL,
        each("sex", "age"),
        "min(count by sex, age) >= 10",
        "gap(P(cured) by sex, age) <= 0.5",
        variables=DECLARED,
    )
    assert counts(crossed) == {"m young": 20, "m old": 12, "f young": 15, "f old": 0}
    assert (smallest.verdict, smallest.value, gap.verdict) == ("fail", 0, "inconclusive")


CASES = {
    "given another variable": (each("sex", given="age = old"), {}, [12, 0]),
    "given its own variable": (each("sex", "age", given="age = young"), {}, [20, 15]),
    "given both": (each("sex", "age", given="not (sex = f and age = old)"), {}, [20, 12, 15]),
    "given that another variable can meet": (each("sex", given="sex = m or years > 50"), {}, [32, 0]),
    "where its own variable": (each("sex", "age"), {"where": "sex in {m}"}, [20, 12]),
    "where another variable": (each("sex"), {"where": "site = b"}, [12, 0]),
    "where, with unknown cells": (each("sex"), {"where": "sex = m", "missing": "unknown"}, [32]),
    "undeclared values that occur": (each("sex", "site"), {}, [20, 12, 15, 0]),
    "nothing declared": (each("site", "cured"), {}, [35, 12]),
    "an event of the same column": (each("age", "age = old"), {}, [35, 12]),
    "an event of an undeclared column": (each("site", "site = a"), {}, [35, 12]),
    "two cuts of one number": (each("years > 25", "years > 50"), {}, [20, 15, 12]),
    "a cut that no row reaches": (each("years > 80"), {}, [47, 0]),
    "a cut that given rules out": (each("years >= 65", given="years > 64"), {}, [12]),
    "two columns compared": (each("years > cured"), {}, [0, 47]),
    "skipped": (each("sex", "age", skip_groups_below=1), {}, [20, 12, 15]),
}


@pytest.mark.parametrize(("requirement", "keys", "expected"), CASES.values(), ids=CASES)
def test_only_its_own_variables_rule_a_group_out(judged, requirement, keys, expected):
    assert [found.value for found in judged(*TRIAL, requirement, variables=DECLARED, **keys)] == expected


def test_a_skipped_empty_group_is_named(judged):
    *_, last = judged(*TRIAL, each("sex", "age", skip_groups_below=1), variables=DECLARED)
    assert last.evidence["skipped_groups"] == [{"group": {"sex": "f", "age": "old"}, "rows": 0}]


@every_way
def test_each_group_gives_its_denominator(judged):
    lines = {"a,1,1": 2, "a,0,0": 40}
    claims = ("recall >= 0.9", "E(label) <= 0.5", "recall - fpr >= 0.5", "recall >= 0.9 and npv >= 0.9")
    found = judged("g,label,prediction", lines, *(each("g", require=c, skip_groups_below=30) for c in claims))
    assert [(result.rows, result.headline.rsplit(")")[0]) for result in found] == [
        (2, "1 (2 of 2"),
        (42, "0.0476 (42 rows"),
        (2, "1 (recall: 2 rows, fpr: 40 rows"),
        (2, "holds (recall: 2 rows, npv: 40 rows"),
    ]


@pytest.mark.parametrize("groups", [1, 2, 10])
def test_a_group_passes_at_the_whole_risk_and_fails_at_its_share(groups):
    def verdict(hits):
        cells = {f"g{nth}": {"yes": 100, "no": 0} for nth in range(groups)}
        cells["g0"] = {"yes": hits, "no": 100 - hits}
        sample = {"variables": ["g", "ok"], "counts": cells, "confidence": "95%"}
        return results({"distributions": {"d": sample}}, each("g", require="P(ok) >= 0.9"))[0].verdict

    fails = max(hits for hits in range(100) if binom.cdf(hits, 100, 0.9) < 0.05 / groups)
    passes = min(hits for hits in range(100) if binom.sf(hits - 1, 100, 0.9) < 0.05)
    found = [verdict(hits) for hits in (fails, fails + 1, passes - 1, passes)]
    assert found == ["fail", "inconclusive", "inconclusive", "pass"]


@every_way
def test_an_unlucky_group_is_told_from_a_broken_one(judged):
    lines = {f"g{nth},1": 100 for nth in range(8)} | {"x,1": 84, "x,0": 16, "y,1": 70, "y,0": 30}
    *_, unlucky, broken = judged("g,ok", lines, each("g", require="P(ok) >= 0.9"), confidence="95%")
    assert (unlucky.verdict, broken.verdict) == ("inconclusive", "fail")
    assert "this group alone would fail, but as one of 10 it may do so by chance" in unlucky.reasons
