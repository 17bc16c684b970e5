"""Confidence bounds of the sign-off statistics against the bootstrap; and their lint and diff."""

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import special, stats
from sklearn import metrics

from safetyspec.cli.endings import run
from safetyspec.cli.signals import Stop
from tests.support import results

random = np.random.default_rng(16)
ROWS = 4000
TRUTH = random.choice(3, ROWS, p=[0.5, 0.3, 0.2])
GUESS = np.where(random.random(ROWS) < 0.7, TRUTH, random.choice(3, ROWS))
YES = (TRUTH > 0) * 1
SCORE = special.expit(random.normal(1.2 * YES - 0.6)).clip(0.02, 0.98).round(6)


def confusion(w):
    return np.bincount(3 * TRUTH + GUESS, w).reshape(3, 3)


def of_cells(measure, **keys):
    """Give scikit-learn the nine cells with their weights, which is quicker than the rows."""
    return lambda w: measure(*np.divmod(np.arange(9), 3), sample_weight=confusion(w).ravel(), **keys)


def recall_at_specificity(w):
    cutoff = np.quantile(SCORE[YES == 0].repeat(w[YES == 0]), 0.8, method="inverted_cdf")
    return np.average(SCORE[YES == 1] > cutoff, weights=w[YES == 1])


def precision_at_prevalence(w):
    right, wrong = (np.average(SCORE[y == YES] >= 0.5, weights=w[y == YES]) for y in (1, 0))
    return 0.2 * right / (0.2 * right + 0.8 * wrong)


PEERS = {
    "classes.mcc": of_cells(metrics.matthews_corrcoef),
    "classes.f1(average = macro)": lambda w: np.mean(
        2 * confusion(w).diagonal() / (confusion(w) + confusion(w).T).sum(0)
    ),
    "classes.r2": of_cells(metrics.r2_score),
    "flags.spearman(score, truth)": lambda w: stats.spearmanr(SCORE.repeat(w), TRUTH.repeat(w)).statistic,
    "flags.average_precision": lambda w: metrics.average_precision_score(YES, SCORE, sample_weight=w),
    "flags.recall(specificity = 80%)": recall_at_specificity,
    "flags.precision(prevalence = 20%)": precision_at_prevalence,
}


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    path = tmp_path_factory.mktemp("bounds") / "rows.csv"
    pd.DataFrame({"truth": TRUTH, "guess": GUESS, "flag": YES, "score": SCORE}).to_csv(path, index=False)
    shared = {"data": str(path), "confidence": "95%"}
    classes = {"label": "truth", "prediction": "guess", "variables": {"truth": [0, 1, 2], "guess": [0, 1, 2]}}
    return {
        "distributions": {
            "classes": shared | classes,
            "flags": shared | {"label": "flag", "prediction": "score >= 0.5"},
        }
    }


@pytest.mark.parametrize("text", PEERS)
def test_the_margin_on_a_large_sample_is_about_that_of_the_bootstrap(spec, text):
    draws = np.random.default_rng(0).multinomial(ROWS, np.full(ROWS, 1 / ROWS), 80)
    value, margin = PEERS[text](np.ones(ROWS, int)), 1.645 * np.std(list(map(PEERS[text], draws)))
    claims = (f"{text} >= {value - times * margin:.6f}" for times in (1.4, 0.75, -1.4))
    assert [each.verdict for each in results(spec, *claims)] == ["pass", "inconclusive", "fail"]


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        pytest.param(
            "classes.f1(average = macro given truth != 2 or score < 0.13) >= 0.1",
            "each class must be the label of 5 rows",
            id="a rare class",
        ),
        pytest.param(
            "flags.balanced_accuracy(label = truth, prediction = guess given truth != 2) >= 0.1",
            "a class with no row here",
            id="a class that only other rows have",
        ),
        pytest.param(
            "flags.r2(label = score, prediction = score / 2) >= -9",
            "a range is unknown: declare what score can be",
            id="no declared range",
        ),
        pytest.param("flags.calibration_slope >= 0.1", "away from 0 and 1", id="scores that may be 0 or 1"),
        pytest.param(
            "flags.P(score > flags.E(score)) >= 0.1",
            "fixed before these rows were seen",
            id="a cutoff from the same rows",
        ),
    ],
)
def test_what_a_sample_cannot_show_is_inconclusive(spec, claim, words):
    (result,) = results(spec, claim)
    assert result.verdict == "inconclusive"
    assert words in " ".join(result.reasons)


def printed(command, specs, folder, capsys):
    paths = [folder / f"{index}.yaml" for index in range(len(specs))]
    for path, spec in zip(paths, specs, strict=True):
        path.write_text(yaml.safe_dump(spec))
    run([command, *map(str, paths)], Stop())
    return "".join(capsys.readouterr())


def unopened(*claims, cost=5, floor=0.9, **scores):
    rows = {
        "data": "later.csv",
        "variables": {"label": ["a", "b", "c"]},
        "score": {"a": "x", "b": "y", "c": "z"} | scores,
    }
    return {
        "values": {"floor": floor},
        "distributions": {"d": rows},
        "harms": {"miss": {"when": "label = a and prediction != a", "cost": cost}},
        "requirements": {f"r{index}": claim for index, claim in enumerate(claims)},
    }


def test_lint_keeps_classes_and_variants_apart(tmp_path, capsys):
    claims = ["recall(class = a) >= 0.9", "recall(class = b) <= 0.5", "recall(average = macro) <= 0.4"]
    claims += ["recall(class = a, specificity = floor) <= 0.3", "balanced_accuracy >= 0.1", "brier <= 1.5"]
    spec = unopened(*claims, "risk - risk(prediction = old) <= 0")
    output = printed("lint", [spec], tmp_path, capsys)
    assert "error" not in output and "contradiction" not in output


AT_FLOOR, SAVING = "recall(class = a, specificity = floor) >= 0.5", "risk(prediction = p > floor) <= 1"


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        pytest.param(unopened("kappa >= 0.6"), unopened("kappa >= 0.5"), "WEAKER", id="a lower limit"),
        pytest.param(
            unopened("recall(class = a) >= 0.6"),
            unopened("recall(class = b) >= 0.6"),
            "UNCLEAR",
            id="another class",
        ),
        pytest.param(
            unopened("recall(class = a, top = 10%) >= 0.6"),
            unopened("recall(class = a, specificity = 10%) >= 0.6"),
            "UNCLEAR",
            id="another variant",
        ),
        pytest.param(unopened(AT_FLOOR), unopened(AT_FLOOR, floor=0.5), "UNCLEAR", id="a value in a level"),
        pytest.param(
            unopened("brier <= 0.6"), unopened("brier <= 0.6", a="w"), "UNCLEAR", id="a class's score"
        ),
        pytest.param(unopened(SAVING), unopened(SAVING, cost=1), "UNCLEAR", id="a cost under other roles"),
        pytest.param(unopened(SAVING), unopened(SAVING, floor=0.5), "UNCLEAR", id="a value in a role"),
    ],
)
def test_diff_notices_an_edit(old, new, effect, tmp_path, capsys):
    assert effect in printed("diff", [old, new], tmp_path, capsys)
