"""A claim that could be of other rows than its author meant is refused, on every way in."""

import pandas as pd
import pytest
import yaml

import safetyspec
from safetyspec.api.checking import lint_all
from safetyspec.api.evaluating import evaluate
from safetyspec.spec.bind.interface import Options
from tests.support import check, errors, results, values

ROWS = pd.DataFrame(
    {
        "sex": list("ffffmmmm"),
        "region": list("nsnsnsns"),
        "label": [1, 1, 1, 0, 1, 1, 0, 0],
        "prediction": [1, 1, 0, 0, 1, 0, 0, 1],
    }
)
FRAMES = {"dev": ROWS, "live": ROWS.rename(columns={"sex": "gender"}), "blind": ROWS.drop(columns="label")}
DECAY = "live.accuracy - dev.accuracy >= 0"

# Name → the code, a word of the fix, the requirement, and the same requirement with that fix.
CASES = {
    "for_each misses a sample": (
        "unrestricted-sample",
        "whole(",
        {"require": DECAY, "for_each": "sex"},
        {"require": "whole(live.accuracy) - dev.accuracy >= 0", "for_each": "sex"},
    ),
    "given misses a side": (
        "unrestricted-sample",
        "whole(",
        {"require": "TV(dev.label || live.label) < 0.2", "given": "sex = f"},
        {"require": "TV(dev.label || whole(live.label)) < 0.2", "given": "sex = f"},
    ),
    "by misses a sample": (
        "unrestricted-sample",
        "whole(",
        "min(live.accuracy - dev.accuracy by sex) >= 0",
        "min(whole(live.accuracy) - dev.accuracy by sex) >= 0",
    ),
    "a condition misses a side": (
        "unrestricted-sample",
        "whole(",
        "TV(dev.label || live.label | sex = f) < 0.2",
        "TV(dev.label || whole(live.label) | sex = f) < 0.2",
    ),
    "a sample has a part": (
        "one-sided",
        "whole(",
        {"require": DECAY, "for_each": ["sex", "region"]},
        {"require": DECAY, "for_each": "region"},
    ),
    "a value under for_each": (
        "fixed-value",
        "metrics",
        {"require": "fixed <= 0.5 and dev.fpr <= 0.9", "for_each": "sex"},
        {"require": "whole(fixed) <= 0.5 and dev.fpr <= 0.9", "for_each": "sex"},
    ),
    "a value under under": (
        "fixed-value",
        "metrics",
        {"require": "fixed <= 0.5", "under": "live"},
        {"require": "miss <= fixed", "under": "live"},
    ),
    "a ratio of counts": (
        "count-ratio",
        "P(",
        {"require": "count(label) >= 0.5 * count", "under": "dev", "confidence": "95%"},
        {"require": "count(label) >= 1 and count >= 2", "under": "dev", "confidence": "95%"},
    ),
    "a group's share of the rows": (
        "count-ratio",
        "confidence: none",
        {"require": "dev.count / whole(dev.count) >= 0.4", "for_each": "sex", "confidence": "95%"},
        {"require": "dev.count / whole(dev.count) >= 0.4", "for_each": "sex", "confidence": "none"},
    ),
    "a ratio of the groups' counts": (
        "count-ratio",
        "P(",
        {"require": "ratio(dev.count by sex) >= 0.8", "confidence": "95%"},
        {"require": "min(dev.count by sex) >= 3", "confidence": "95%"},
    ),
    "under behind a prefix": (
        "nothing-to-restrict",
        "prefix",
        {"require": "dev.accuracy >= 0.5", "under": "live"},
        {"require": "accuracy >= dev.accuracy", "under": "live"},
    ),
    "a list under which nothing differs": (
        "nothing-to-restrict",
        "prefix",
        {"require": DECAY, "under": ["dev", "live"]},
        {"require": "accuracy >= 0.5", "under": ["dev", "live"]},
    ),
    "no groups to skip": (
        "nothing-to-restrict",
        "count >=",
        {"require": "dev.accuracy >= 0.5", "skip_groups_below": 2},
        {"require": "min(dev.accuracy by sex) >= 0.5", "skip_groups_below": 2},
    ),
}


def as_counts(frame):
    variables = {name: frame[name].unique().tolist() for name in frame}
    return {"variables": variables, "counts": frame.value_counts().reset_index().to_numpy().tolist()}


def spec_over(distributions, **more):
    named = {"values": {"fixed": "1 - dev.recall"}, "metrics": {"miss": "1 - recall"}}
    return {"distributions": distributions, **named, **more}


TABLES = spec_over({name: as_counts(frame) for name, frame in FRAMES.items()})
FILES = spec_over({name: {"data": f"{name}.csv"} for name in FRAMES})


@pytest.mark.parametrize(("code", "fix", "faulty", "mended"), CASES.values(), ids=CASES)
def test_the_error_gives_a_fix_that_works(code, fix, faulty, mended):
    (error,) = errors(check({**TABLES, "requirements": [faulty]}))
    assert (error.code, fix in error.hint) == (code, True)
    assert results(TABLES, mended)


@pytest.mark.parametrize("as_frames", [False, True], ids=["files", "frames"])
def test_the_python_api_refuses_them_on_data(tmp_path, as_frames):
    for name, frame in FRAMES.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    requirements = [*(case[2] for case in CASES.values()), "E(gender = f) > 0"]
    path = tmp_path / "spec.yaml"
    path.write_text(
        yaml.safe_dump({**FILES, "under": "blind", "requirements": requirements}, sort_keys=False)
    )
    with pytest.raises(safetyspec.SpecError) as raised:
        safetyspec.check(path, data=FRAMES if as_frames else None)
    codes = [each.code for each in raised.value.diagnostics]
    assert codes == [*(case[0] for case in CASES.values()), "other-sample"]


@pytest.mark.parametrize(
    ("spec", "unseen"), [(TABLES, ()), (FILES, ("unrestricted-sample", "one-sided"))], ids=["tables", "files"]
)
def test_lint_refuses_those_that_need_no_file_opened(tmp_path, spec, unseen):
    requirements = [each for case in CASES.values() for each in case[2:]]
    path = tmp_path / "spec.yaml"
    path.write_text(yaml.safe_dump({**spec, "requirements": requirements}, sort_keys=False))
    (report,) = lint_all([path], Options(open_data=False)).specs
    assert [each.code for each in errors(report)] == [
        code for code, *_ in CASES.values() if code not in unseen
    ]


@pytest.mark.parametrize(
    ("question", "codes"),
    [
        ("min(live.accuracy - dev.accuracy by sex)", ["unrestricted-sample"]),
        ("min(live.accuracy - dev.accuracy by sex, region)", ["one-sided"]),
        ("P(gender = f)", ["other-sample"]),
        ("count(label) / count > 0.5", ["count-ratio"]),
        ("count(label) - count(prediction)", []),
        ("max(miss - whole(miss) by sex)", []),
    ],
    ids=str,
)
def test_eval_refuses_them(tmp_path, question, codes):
    distributions = {**TABLES["distributions"], "dev": {**as_counts(ROWS), "confidence": "95%"}}
    path = tmp_path / "spec.yaml"
    path.write_text(yaml.safe_dump(spec_over(distributions, under="dev"), sort_keys=False))
    assert [each.code for each in evaluate(path, [question], Options()).diagnostics] == codes


@pytest.mark.parametrize("claim", ["accuracy > 0", "gap(P(prediction) by gender) < 0.5", "early > 0"])
def test_no_other_sample_stands_in_for_the_default(claim):
    distributions = {name: TABLES["distributions"][name] for name in ("blind", "live")}
    spec = {"under": "blind", "distributions": distributions, "metrics": {"early": "recall"}}
    (error,) = errors(check({**spec, "requirements": [claim]}))
    assert (error.code, "under: live" in error.hint) == ("other-sample", True)
    assert results(spec, {"require": claim, "under": "live"})


def test_a_model_needs_neither_whole_nor_a_prefix():
    spec = {
        "under": "dev",
        "distributions": {"dev": as_counts(ROWS), "coin": {"pmf": {"h": 0.25, "t": 0.75}}},
    }
    found = results(spec, {"require": "P(label) - P(h) > 0", "for_each": "sex"})
    assert [each.value for each in found] == pytest.approx([0.5, 0.25])


def test_a_prefixed_statistic_keeps_its_distribution_inside_another():
    distributions = {"dev": as_counts(ROWS.assign(label=1)), "live": as_counts(ROWS.assign(x=0.6))}
    assert values({"distributions": distributions}, "P(x < live.accuracy)") == [
        1
    ]  # live's is 5/8, and dev's 4/8
