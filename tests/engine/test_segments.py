"""Segments and `for_columns`, against pandas."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import check, errors, results

VARIABLES = ["sex", "region", "band"]


@pytest.fixture
def people(tmp_path):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({name: random.choice(list("abc"), 300, p=[0.6, 0.38, 0.02]) for name in VARIABLES})
    frame = frame.assign(right=random.integers(0, 2, 300), w=random.uniform(0.5, 3, 300))
    frame.to_csv(tmp_path / "people.csv", index=False)
    return frame, {"data": str(tmp_path / "people.csv"), "weight": "w", "variables": {"sex": list("abcd")}}


@pytest.mark.parametrize(("depth", "least"), [(1, 0), (2, 0), (2, 20), (5, 0)])
def test_segments_are_the_groups_that_occur(people, depth, least):
    frame, data = people
    expected = {
        frozenset(zip(names, key, strict=True)): np.average(rows.right, weights=rows.w)
        for size in range(1, depth + 1)
        for names in combinations(VARIABLES, size)
        for key, rows in frame.groupby(list(names))
        if len(rows) >= least
    }
    requirement = {"require": "P(right) >= 0.5", "for_each": {"segments": VARIABLES, "depth": depth}}
    found = results({"distributions": {"d": data}}, {**requirement, "skip_groups_below": least})
    assert {frozenset(each.group.items()): each.value for each in found} == pytest.approx(expected)
    assert {each.evidence["segments"] for each in found} == {len(expected)}


def test_a_segment_fails_only_with_the_risk_shared():
    right = {"passes": 335, "alone_would_fail": 304, "fails": 250, **dict.fromkeys("abcdefg", 380)}
    assert 0.005 < stats.binom.cdf(304, 400, 0.8) < 0.05
    counts = {shop: {"yes": hits, "no": 400 - hits} for shop, hits in right.items()}
    shops = {"variables": ["shop", "right"], "counts": counts, "confidence": "95%"}
    found = results(
        {"distributions": {"d": shops}}, {"require": "P(right) >= 0.8", "for_each": {"segments": "shop"}}
    )
    assert [each.verdict for each in found[:3]] == ["pass", "inconclusive", "fail"]
    upper_ends = [found[1].evidence["intervals"][level][1] for level in ("alone", "shared")]
    assert upper_ends == pytest.approx(stats.beta.isf([0.05, 0.005], 305, 96))


def test_segments_of_a_network_hold_in_every_world():
    spec = """
    possibilities: {p: {between: [0.5, 0.9]}}
    distributions:
      d:
        network:
          a: {pmf: {x: 0.5, y: 0.5}}
          b: {pmf: {u: 0.5, v: 0.5}}
          right: {parents: [a, b], pmf: {x: {u: {yes: p, no: rest}, v: {yes: 1, no: 0}},
                                         y: {u: {yes: 1, no: 0}, v: {yes: 1, no: 0}}}}
    """
    found = results(spec, {"require": "P(right) >= 0.7", "for_each": {"segments": ["a", "b"]}})
    assert len(found) == 8
    assert [(each.group, each.value) for each in found if each.verdict != "pass"] == [
        ({"a": "x", "b": "u"}, 0.5)
    ]


@pytest.fixture
def samples(tmp_path):
    random = np.random.default_rng(2)
    frames = {}
    for name in ("dev", "live"):
        frames[name] = pd.DataFrame(random.normal(size=(60, 2)), columns=["f_1", "f 2"])
        frames[name]["region"] = random.choice(["north", "south"], 60)

    def spec(claim, columns, **others):
        for name, frame in frames.items():
            frame.to_csv(tmp_path / f"{name}.csv", index=False)
        distributions = {name: {"data": str(tmp_path / f"{name}.csv")} for name in frames}
        requirement = {"require": claim, "for_columns": {"x": columns}, **others}
        return {"distributions": distributions, "requirements": [requirement]}

    return frames, spec


def test_each_column_has_one_result_in_each_group(samples):
    frames, spec = samples
    found = check(spec("E(live.x) <= 1", ["F_1", "f*"], for_each="region")).results
    means = frames["live"].groupby("region").mean()
    assert [each.group["x"] for each in found] == ["F_1", "F_1", "f 2", "f 2"]
    assert [each.value for each in found] == pytest.approx([*means["f_1"], *means["f 2"]])


def test_bins_is_passed_over_for_text(samples):
    frames, spec = samples
    (found,) = check(spec("TV(live.x || dev.x, bins = 4) <= 0.9", "region")).results
    live, dev = ((frames[name].region == "north").mean() for name in ("live", "dev"))
    assert found.value == pytest.approx(abs(live - dev))


@pytest.mark.parametrize("side", ["dev", "live"])
@pytest.mark.parametrize("damage", ["lost", "stray word"])
def test_a_column_that_one_side_damaged_is_an_error(samples, side, damage):
    frames, spec = samples
    if damage == "lost":
        del frames[side]["f_1"]
    else:
        frames[side]["f_1"] = [*frames[side]["f_1"][1:], "oops"]
    (error,) = errors(check(spec("TV(live.x || dev.x, bins = 4) <= 0.9", "f*")))
    assert "f_1" in error.message


@pytest.mark.parametrize(
    ("claim", "columns", "code"),
    [
        pytest.param("E(live.x) <= 1", ["f*", "g*"], "unknown-column", id="a pattern matches nothing"),
        pytest.param("E(live.f_1) <= 1", "f*", "nothing-to-restrict", id="the name is not used"),
    ],
)
def test_an_idle_entry_is_an_error(samples, claim, columns, code):
    assert [each.code for each in errors(check(samples[1](claim, columns)))] == [code]
