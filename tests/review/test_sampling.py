"""What `lint` and `diff` make of a sample's design, with no data."""

import pytest


def spec(claim="P(bad) <= 1%", **keys):
    return {
        "distributions": {"d": {"data": "later.csv", "confidence": "95%", **keys}},
        "requirements": [claim],
    }


@pytest.mark.parametrize(
    ("keys", "claim", "warns"),
    [
        ({"cluster": "prompt"}, "P(bad) <= 1% and count >= 10 and gap(auc by g) <= 0.1", False),
        ({"cluster": "prompt"}, "quantile(wait, 95%) <= 3", True),
        ({"looks": 4}, "quantile(wait, 95%) <= 3", False),
        ({"looks": "any"}, "auc >= 0.8", True),
        ({"weight": "w"}, "P(bad) <= 1%", True),
        ({"weight": "w", "variables": {"W": {"between": [0, 9]}}}, "P(bad) <= 1%", False),
        ({}, "theil(wait) <= 1", True),
        ({"confidence": "none"}, "theil(wait) <= 1", False),
    ],
)
def test_lint_names_a_statistic_without_a_method(write, shell, keys, claim, warns):
    _, printed = shell("lint", write("spec.yaml", spec(claim, **keys)))
    assert ("will have no bound" in printed) == warns


@pytest.mark.parametrize(
    ("strict", "loose"),
    [
        ({"cluster": "prompt"}, {}),
        ({"cluster": "prompt"}, {"cluster": "none"}),
        ({}, {"cluster": "none"}),
        ({"cluster": "site"}, {"cluster": ["site", "bed"]}),
        ({"cluster": {"by": "ward", "largest": 40}}, {"cluster": "ward"}),
        ({"looks": 12}, {}),
        ({"looks": "any"}, {}),
    ],
    ids=str,
)
def test_diff_knows_which_design_is_stricter(write, report, strict, loose):
    files = write("strict.yaml", spec(**strict)), write("loose.yaml", spec(**loose))
    effects = [
        [each["effect"] for each in report("diff", *pair)[1]["changes"]] for pair in (files, files[::-1])
    ]
    assert effects == [["weaker"], ["stronger"]]


def test_any_looks_can_pass_where_many_do_not(write, report):
    def looking(looks):
        sample = {"variables": "right", "counts": {"yes": 499, "no": 101}, "confidence": 0.95, "looks": looks}
        return write(f"{looks}.yaml", {"distributions": {"d": sample}, "requirements": ["P(right) > 0.783"]})

    files = looking(52), looking("any")
    assert [report("check", each)[0] for each in files] == [3, 0]
    effects = [
        [each["effect"] for each in report("diff", *pair)[1]["changes"]] for pair in (files, files[::-1])
    ]
    assert effects == [["unclear"], ["weaker"]]


def test_another_cluster_is_unclear(write, report):
    _, found = report("diff", write("a.yaml", spec(cluster="ward")), write("b.yaml", spec(cluster="bed")))
    assert [each["effect"] for each in found["changes"]] == ["unclear"]
