"""`lint`, `diff` and `--set` each see a definition that a requirement reads without naming it."""

import pytest

BIF = """network shape {}
variable rain { type discrete [2] { yes, no }; }
variable wet { type discrete [2] { yes, no }; }
probability (rain) { table 0.5, 0.5; }
probability (wet) { table 0.5, 0.5; }
"""
FAIR = {"pmf": {"yes": 0.5, "no": 0.5}}
FACTORIZES = {"require": "factorizes(shape)", "under": "d"}
READERS = {
    "a node of a graph": ("wet", {"graph": ["rain", "wet"]}, FACTORIZES),
    "a node of a network": ("wet", {"network": {"rain": FAIR, "wet": FAIR}}, FACTORIZES),
    "a node of a network file": ("wet", {"network": "shape.bif"}, FACTORIZES),
    "a pattern": ("wet", None, {"require": "P(x) < 0.8", "for_columns": {"x": ["we*"]}}),
    "a role": ("prediction", None, "recall > 0.1"),
}


@pytest.fixture(params=READERS.values(), ids=READERS)
def spec(request, write):
    name, shape, requirement = request.param
    write("shape.bif", BIF)
    write("d.csv", "rain,s\nyes,1\nyes,3\nno,1\nno,3\n")

    def written(file, relation=">", adds=False):
        sample = {"data": "d.csv", "label": "rain", "define": {name: f"s {relation} cut"}}
        distributions = {"d": sample} | ({"shape": shape} if shape else {})
        requirements = [requirement, *[f"d.P({name}) < 0.9"] * adds]
        return write(
            file, {"values": {"cut": 2}, "distributions": distributions, "requirements": requirements}
        )

    return written


def test_lint_calls_it_used(spec, report):
    (found,) = report("lint", spec("spec.yaml"))[1]["specs"]
    assert [each["code"] for each in found["diagnostics"]] == ["no-epistemic-requirement"]


def test_a_value_behind_it_can_be_set(spec, shell):
    assert shell("check", spec("spec.yaml"), "--set", "cut=1.5")[0] == 0


def test_diff_does_not_put_its_edit_down_to_an_added_requirement(spec, report):
    _, found = report("diff", spec("old.yaml"), spec("new.yaml", "<", adds=True))
    assert sorted(each["effect"] for each in found["changes"]) == ["stronger", "unclear"]
