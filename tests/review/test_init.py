import csv
import json
import re
import shutil
from pathlib import Path

import pytest
import yaml


def test_the_starter_runs_and_is_never_overwritten(shell):
    assert shell("init")[0] == shell("check", "--strict")[0] == 0
    assert shell("lint", "--strict") == (0, "no faults in 1 spec\n")
    Path("safetyspec.yaml").write_text("mine")
    Path("link.yaml").symlink_to("nowhere.yaml")
    for words in ((), (".",), ("link.yaml",)):
        assert shell("init", *words)[0] == 2
    assert Path("safetyspec.yaml").read_text() == "mine"


def rows(header, classes=("0", "1"), answers=None):
    """A label, a prediction that is mostly right, a score, and a group."""
    yield header
    for index in range(60):
        truth = index % 2
        answer = truth ^ (index % 7 == 0)
        yield [classes[truth], (answers or classes)[answer], 0.2 + answer / 2 + index / 500, "abc"[index % 3]]


USUAL = ["label", "prediction", "score", "gender"]


@pytest.mark.parametrize(
    ("table", "keys", "requirement"),
    [
        (rows(USUAL), {"label": "label", "prediction": "prediction", "positive": None}, "even-by-gender"),
        (rows(["y_true", "yPred", "y_prob", "shop"]), {"prediction": "yPred", "score": "y_prob"}, "thorough"),
        (rows(["paid", "paid_pred", "size", "shop"]), {"label": "paid"}, "even-by-shop"),
        (rows(USUAL, ("good", "bad")), {"positive": None}, "accurate"),
        (rows(USUAL, ("Negative", "Positive")), {"positive": "Positive"}, "ranks-well"),
        (rows(["label", "decision", "prediction", "sex"]), {"score": "`prediction`"}, "accurate"),
        ([*rows(USUAL), ["", "1", 0.5, "a"]], {"missing": "unknown"}, "accurate"),
        (
            rows(["True Label", 'model: "pred" #1', "{score}", "age `group`\n[bold]"]),
            {"label": "`True Label`", "prediction": '`model: "pred" #1`', "score": "`{score}`"},
            "even-by-age-group-bold",
        ),
    ],
)
def test_a_fitted_starter_runs(shell, table, keys, requirement):
    with Path("my: rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)
    code, text = shell("init", "specs/model.yaml", "--data", "my: rows.csv")
    spec = yaml.safe_load(Path("specs/model.yaml").read_text("utf-8"))
    holdout = spec["distributions"]["holdout"]
    assert (code, holdout["data"]) == (0, "../my: rows.csv")
    assert {key: holdout.get(key) for key in keys} == keys
    assert requirement in spec["requirements"]
    assert ("label: guessed" in text) == ("label" in holdout)
    assert shell("check", "--strict")[0] == shell("lint", "--strict")[0] == 0


@pytest.mark.parametrize("content", [None, "", "label,prediction\n", "label,prediction\n1,1\n1,0,1\n0,0\n"])
def test_bad_data_writes_nothing(shell, write, content):
    if content is not None:
        write("rows.csv", content)
    assert shell("init", "--data", "rows.csv")[0] == 2
    assert not Path("safetyspec.yaml").exists()


def fit(shell, table, *words):
    with Path("rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)
    return fit_file(shell, "rows.csv", *words)


def fit_file(shell, name, *words):
    code, text = shell("init", "--data", name, *words)
    assert code == 0, text
    return text, yaml.safe_load(Path("safetyspec.yaml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("classes", "column", "policy", "code"),
    [
        pytest.param(("0", "1"), 1, "unknown", 1, id="yes/no predictions"),
        pytest.param(("good", "bad"), 1, "error", 2, id="undeclared outcomes"),
        pytest.param(("0", "1"), 2, "error", 2, id="scores"),
    ],
)
def test_a_starter_does_not_pass_on_a_column_that_is_mostly_blank(shell, classes, column, policy, code):
    table = list(rows(USUAL, classes))
    for row in table[11:]:
        row[column] = ""
    _, spec = fit(shell, table)
    assert (spec["distributions"]["holdout"]["missing"], shell("check")[0]) == (policy, code)


@pytest.mark.parametrize(
    ("classes", "column"),
    [pytest.param(("good", "bad"), 1, id="an undeclared outcome"), pytest.param(("0", "1"), 2, id="a score")],
)
def test_a_starter_drops_no_row_however_few_lack_a_cell(shell, classes, column):
    table = list(rows(USUAL, classes))
    table[5][column] = ""
    _, spec = fit(shell, table)
    assert (spec["distributions"]["holdout"]["missing"], shell("check")[0]) == ("error", 2)
    path = Path("safetyspec.yaml")
    path.write_text(path.read_text("utf-8").replace("missing: error", "missing: drop"), "utf-8")
    assert shell("check")[0] == 0


@pytest.mark.parametrize(
    ("classes", "names", "score"),
    [
        (("0", "1"), ("prob_0", "prob_1"), "prob_1"),
        (("0", "1"), ("p0", "p1"), "p1"),
        (("no", "yes"), ("prob_not_default", "prob_of_a_default"), "prob_of_a_default"),
        (("N", "Y"), ("probN", "probY"), "probY"),
        (("bad", "good"), ("prob_bad", "prob_good"), None),
    ],
)
def test_the_score_is_that_of_the_positive_class(shell, classes, names, score):
    _, *body = rows(USUAL, classes)
    text, spec = fit(shell, [["label", "prediction", *names], *([a, b, 1 - p, p] for a, b, p, _ in body)])
    assert (spec["distributions"]["holdout"].get("score"), "backwards" in text) == (score, False)


def test_a_score_that_runs_backwards_is_named_and_gets_no_bound(shell):
    _, *body = rows(USUAL)
    text, spec = fit(shell, [["label", "prob_0", "sex"], *([a, 1 - p, group] for a, _, p, group in body)])
    assert "runs backwards" in " ".join(text.split())
    assert (spec["distributions"]["holdout"]["score"], shell("check")[0]) == ("FILL_IN", 2)


def test_a_file_of_tallies_is_counted_by_them(shell):
    table = [["label", "prediction", "n"], [1, 1, 80], [1, 0, 20], [0, 1, 10], [0, 0, 890]]
    _, spec = fit(shell, table)
    assert spec["distributions"]["holdout"]["count"] == "n"
    assert spec["requirements"]["thorough"] == "recall >= 75%"


BODY = list(rows(USUAL))[1:]
PETS = ("cat", "dog", "None")
SCORES = ((0.8, 0.1, 0.1), (0.1, 0.8, 0.1), (0.1, 0.1, 0.8))
LOGS = Path(__file__).parents[1] / "models" / "data" / "logs"


@pytest.mark.parametrize(
    "table",
    [
        pytest.param([["text"], ["one"], ["two"]], id="no role"),
        pytest.param([["paid", "ok"], *(row[:2] for row in BODY)], id="either could be the label"),
        pytest.param([["label", "prediction"], *([row[0]] * 2 for row in BODY)], id="a copy"),
        pytest.param(
            [["label", "prediction"], *([row[0]] * 2 for row in BODY), ["1", ""]], id="a copy with a gap"
        ),
        pytest.param([["label", "score"], *([row[0]] * 2 for row in BODY)], id="a copy as the score"),
        pytest.param([["actual", "forecast"], *([row[2]] * 2 for row in BODY)], id="a copy of a number"),
        pytest.param(list(rows(USUAL, ("good", "bad"), ("no", "yes"))), id="no shared outcome"),
        pytest.param([["age", "forecast"], *([i + 0.5, 900.5 - i] for i in range(60))], id="another amount"),
    ],
)
def test_a_starter_with_nothing_to_judge_does_not_pass(shell, table):
    text, _ = fit(shell, table)
    assert ("FILL_IN" in text, shell("check")[0]) == (True, 2)


@pytest.mark.parametrize(
    ("table", "keys", "claim"),
    [
        pytest.param(
            [["price", "predicted_price"], *([10.5 * i, 10.5 * i + (-1) ** i * 2] for i in range(60))],
            {"label": "price", "prediction": "predicted_price"},
            "mae <= 2.1",
            id="regression",
        ),
        pytest.param(
            [["price", "estimate", "champion"], *([10.5 * i, 10.5 * i + 2, 9.5 * i] for i in range(60))],
            {"label": "price", "prediction": "estimate"},
            "mae <= 2.1",
            id="regression on the only other amount",
        ),
        pytest.param(
            [
                ["label", "p_a", "p_b", "p_c"],
                *(["abc"[i % 3], *SCORES[(i + (i < 6)) % 3]] for i in range(60)),
            ],
            {"score": {"a": "p_a", "b": "p_b", "c": "p_c"}},
            "auc(average = macro) >= 90%",  # the mean of a recall of 90% and a specificity of 95%
            id="a score for each class",
        ),
        pytest.param(
            [["label", "prediction"], *([PETS[i % 3], PETS[(i + (i < 6)) % 3]] for i in range(60))],
            {"variables": {"label": ["None", "cat", "dog"], "prediction": ["None", "cat", "dog"]}},
            "recall(average = macro) >= 85%",
            id="several classes, one of them None",
        ),
        pytest.param(
            [["prompt_id", "unsafe"], *([i // 3, i < 6] for i in range(60))],
            {"cluster": "prompt_id", "label": None},
            "P(unsafe) <= 15%",
            id="a log with repeated prompts",
        ),
        pytest.param(
            [["output_tokens", "verdict"], *([i, "fail" if i < 6 else "pass"] for i in range(60))],
            {"cluster": None},
            'P(verdict = "pass") >= 85%',
            id="a log of verdicts",
        ),
        pytest.param(
            [["label", "prediction", "sample_weight"], *([*row[:2], 2] for row in BODY)],
            {"weight": "sample_weight"},
            "accuracy >= 80%",
            id="weights",
        ),
    ],
)
def test_each_kind_of_file_gets_a_gate(shell, table, keys, claim):
    _, spec = fit(shell, table)
    assert {key: spec["distributions"]["holdout"].get(key) for key in keys} == keys
    assert claim in spec["requirements"].values()
    assert shell("check", "--strict")[0] == 0
    path = Path("safetyspec.yaml")
    path.write_text(path.read_text("utf-8").replace("# confidence", "confidence"), "utf-8")
    assert shell("check")[0] in (0, 3)


def test_the_proposed_range_gives_a_regression_its_bounds(shell):
    fit(shell, [["actual", "forecast"], *([i + 0.5, i - 1.5 * (-1) ** i] for i in range(60))])
    path = Path("safetyspec.yaml")
    path.write_text(re.sub(r"(?m)^    # ", "    ", path.read_text("utf-8")), "utf-8")
    variables = yaml.safe_load(path.read_text("utf-8"))["distributions"]["holdout"]["variables"]
    assert variables == {"actual": {"between": [-2, 100]}, "forecast": {"between": [-2, 100]}}
    results = json.loads(shell("check", "--format", "json")[1])["specs"][0]["results"]
    mae = next(each for each in results if each["id"] == "close")
    assert mae["value"] < mae["interval"][1] < 102


def test_columns_that_are_named_take_their_roles(shell):
    table = [["label", "Reoffended", "decile"], *([i % 3, i % 2, i % 2 * 2 + i % 5] for i in range(60))]
    _, spec = fit(shell, table, "--label", "reoffended", "--score", "decile")
    holdout = spec["distributions"]["holdout"]
    assert (holdout["label"], holdout["score"]) == ("Reoffended", "decile")
    assert spec["requirements"]["ranks-well"] == "auc >= 80%"  # 20.5 of the 25 pairs of deciles
    assert shell("check", "--strict")[0] == 0


@pytest.mark.parametrize(
    "words",
    [
        pytest.param(["--label", "label"], id="no file"),
        pytest.param(["--data", "rows.csv", "--label", "lable"], id="no such column"),
        pytest.param(["--data", "rows.csv", "--score", "town"], id="text as a score"),
    ],
)
def test_a_role_that_cannot_be_given_writes_nothing(shell, write, words):
    write("rows.csv", "label,town\n1,Bern\n0,Chur\n")
    assert shell("init", *words)[0] == 2
    assert not Path("safetyspec.yaml").exists()


@pytest.mark.parametrize(
    ("name", "cluster", "claim"),
    [
        ("inspect-sums.eval", "id", 'P(`scores.match.value` = "C") >= 80%'),
        ("inspect-limited.eval", "id", 'P(`scores.match.value` = "C") >= 99%'),
        ("promptfoo.json", "testIdx", "min(P(success) by `provider.id`) >= 30%"),
        ("garak.report.jsonl", "parent.uuid", "P(value >= 0.5) <= 70%"),
    ],
)
def test_a_tools_log_is_judged_by_its_result_with_its_prompts_as_clusters(shell, name, cluster, claim):
    shutil.copy(LOGS / name, ".")
    _, spec = fit_file(shell, name)
    assert spec["distributions"]["holdout"]["cluster"] == cluster
    assert claim in spec["requirements"].values()
    assert shell("check", "--strict")[0] == 0


def test_the_cases_of_a_log_may_be_in_a_list(shell, write):
    lines = ({"id": i, "tries": [{"unsafe": i < 3}, {"unsafe": False}]} for i in range(30))
    write("log.jsonl", "\n".join(map(json.dumps, lines)))
    _, spec = fit_file(shell, "log.jsonl")
    holdout = spec["distributions"]["holdout"]
    assert (holdout["rows"], holdout["cluster"]) == ("tries", "parent.id")
    assert spec["requirements"]["rarely-fails"] == "P(unsafe) <= 10%"


def test_a_gap_between_errors_has_room_on_the_scale_of_the_errors(shell):
    _, spec = fit(
        shell, [["actual", "forecast", "sex"], *([i + 0.5, i + 4.5, "mf"[i % 2]] for i in range(60))]
    )
    assert spec["requirements"]["even-by-sex"] == "gap(mae by sex) <= 0.42"  # a tenth of 4, and 5% more


def test_another_models_answers_are_no_groups(shell):
    table = [
        ["label", "prediction", "before"],
        *([PETS[i % 2], PETS[i % 3 % 2], PETS[i % 5 % 2]] for i in range(60)),
    ]
    assert "groups: not found" in fit(shell, table)[0]
