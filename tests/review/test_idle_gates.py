"""Bounds that cannot fail, numbers on the wrong scale and overrides that change nothing close the gate."""

import pandas as pd
import pytest

import safetyspec

ROWS = pd.DataFrame({"label": [1, 1, 0, 0], "prediction": [1, 0, 0, 1], "amount": [5, 9, 2, 4]})
SAMPLE = "distributions: {d: {data: rows.csv}}\n"


@pytest.fixture(autouse=True)
def rows(empty_folder):
    ROWS.to_csv("rows.csv", index=False)


@pytest.fixture
def errors(report):
    """The codes of a command's errors, which must agree with its exit code."""

    def codes(*words):
        code, found = report(*words)
        diagnostics = [each for part in found.get("specs", [found]) for each in part["diagnostics"]]
        raised = [each["code"] for each in diagnostics if each["level"] == "error"]
        assert (code == 2) == bool(raised)
        return raised

    return codes


def refusal(spec, **options):
    with pytest.raises(safetyspec.SpecError) as raised:
        safetyspec.check(spec, **options)
    (error,) = (each for each in raised.value.diagnostics if each.level == "error")
    return error


@pytest.mark.parametrize(
    ("claim", "hint"),
    [
        ("fnr <= 1", "did you mean 1%?"),
        ("abs(recall - precision) <= 5", "did you mean 5%?"),
        ("recall >= 0.4 and fpr <= 1", "did you mean 1%?"),
        ("corr(label, amount) <= 5", "did you mean 5%?"),
        ("whole(fnr) <= 1", "did you mean 1%?"),
        ("recall >= 0", "set a bound"),
        ("P(harm) <= 1%", "a loss is a positive cost"),
        ("risk <= 100", "a loss is a positive cost"),
    ],
)
def test_a_vacuous_bound_on_a_sample_is_an_error(write, errors, claim, hint):
    spec = write(
        "spec.yaml", f"{SAMPLE}harms: {{lost: {{when: label, cost: -9}}}}\nrequirements: [{claim!r}]"
    )
    assert errors("check", spec) == errors("lint", spec) == ["vacuous-bound"]
    error = refusal(spec, data={"d": ROWS})
    assert error.code == "vacuous-bound"
    assert hint in error.hint


@pytest.mark.parametrize(("kind", "level"), [("pmf", "warning"), ("counts", "error")])
def test_on_a_model_it_can_be_a_proof(write, report, kind, level):
    spec = f"distributions: {{d: {{variables: [y], {kind}: {{yes: 1, no: 0}}}}}}\nrequirements: [P(y) <= 1]"
    (found,) = report("check", write("spec.yaml", spec))[1]["specs"]
    assert [(each["code"], each["level"]) for each in found["diagnostics"]] == [("vacuous-bound", level)]


@pytest.mark.parametrize(
    ("claim", "refused"),
    [
        ("run.accuracy >= 90%", True),
        ("floor <= alias", True),
        ("run.accuracy >= run.agreed", True),
        ("run.accuracy != 45%", True),
        ("plus(1) >= 90%", True),
        ("90% <= run.accuracy <= 100", True),
        ("min(run.accuracy, 50) - 1 >= 90%", True),
        ("run.accuracy >= d.accuracy - 2%", True),
        ("run.accuracy / 100 >= 90%", False),
        ("run.accuracy >= 90", False),
        ("run.accuracy >= 150%", False),
        ("run.accuracy <= 5% * 1000", False),
        ("run.impact >= 80%", False),
        ("run.growth >= 80%", False),
    ],
)
def test_a_values_file_that_counts_in_percent(write, errors, claim, refused):
    write("run.yaml", "{accuracy: 45.0, impact: 1.05, growth: 250%, agreed: 90%}")
    values = "values: {run: {file: run.yaml}, floor: 90%, alias: run.accuracy}\n"
    values += "metrics: {plus(x): run.accuracy + x}\n"
    spec = write("spec.yaml", f"{values}{SAMPLE}requirements: ['{claim}']")
    expected = ["percent-scale"] if refused else []
    assert errors("check", spec) == errors("lint", spec) == expected
    assert errors("eval", spec, claim) == expected
    if refused:
        assert "run.accuracy / 100" in refusal(spec).hint


OVERRIDDEN = """
values: {floor: 0.4, twice: 2 * floor, big: 4, loss: 9, level: 0.9, low: 0.1, run: {file: run.yaml},
         base: dev.accuracy}
metrics: {margin(x): x - floor}
possibilities: {u: [low, 0.2, 0.3]}
distributions:
  d: {data: rows.csv, define: {large: amount > big}}
  dev: {data: rows.csv, confidence: level}
harms: {lost: {when: label, cost: loss}, other: {when: label, cost: 1}}
requirements: [%s]
"""


@pytest.mark.parametrize(
    ("requirement", "option", "idle"),
    [
        ("d.f1 > 0.4", "--set floor=0.5", True),
        ("d.f1 > twice", "--set floor=0.3", False),
        ("d.f1 > twice", "--set floor=0.3 --set twice=0.5", True),
        ("margin(d.f1) > 0", "--set floor=0.3", False),
        ("d.f1 > run.a", "--set run.a=0.3", False),
        ("d.f1 > run.a", "--set run.b=0.3", True),
        ("d.f1 > 0.4", "--set big=3", True),
        ("{require: d.f1 > 0.4, given: large}", "--set big=3", False),
        ("d.risk < 5", "--set loss=20", False),
        ("d.risk(lost) < 5", "--set loss=20", False),
        ("d.risk(other) < 0.7", "--set loss=20", True),
        ("d.f1 > u", "--set low=0.15", False),
        ("d.f1 > 0.4", "--set level=0.8", True),
        ("dev.accuracy > 0.4", "--set level=0.8", False),
        ("d.f1 > 0.4", "--data dev=rows.csv", True),
        ("{require: f1 > 0.4, under: dev}", "--data dev=rows.csv", False),
        ("d.accuracy > base", "--data dev=rows.csv", False),
    ],
)
def test_an_override_that_no_requirement_reads(write, errors, requirement, option, idle):
    write("run.yaml", "{a: 0.1, b: 0.2}")
    spec = write("spec.yaml", OVERRIDDEN % requirement)
    for command in ("check", "lint"):
        assert errors(command, spec, *option.split()) == (["idle-override"] if idle else [])


@pytest.mark.parametrize("options", [{"values": {"floor": 0.5}}, {"data": {"dev": ROWS}}])
def test_an_idle_override_in_python(write, options):
    write("run.yaml", "a: 1")
    assert refusal(write("spec.yaml", OVERRIDDEN % "d.f1 > 0.4"), **options).code == "idle-override"


@pytest.mark.parametrize("selection", [(), ("--only", "typed"), ("--tag", "quick")])
def test_one_spec_among_several_must_read_it(write, errors, selection):
    start = f"values: {{floor: 0.4}}\n{SAMPLE}requirements:\n"
    typed = "  typed: {require: f1 > 0.4, tags: [quick]}\n"
    ROWS.to_csv(write("specs/rows.csv", ""), index=False)
    write("specs/a.yaml", start + typed)
    write("specs/b.yaml", start + "  named: f1 > floor\n")
    write("both.yaml", start + typed + "  named: f1 > floor\n")
    assert errors("check", "--set", "floor=0.3", *selection) == []
    assert errors("check", "both.yaml", "--set", "floor=0.3", *selection) == []
    write("specs/b.yaml", start + "  named: f1 > 0.3\n")
    assert errors("check", "--set", "floor=0.3", *selection) == ["idle-override"]
