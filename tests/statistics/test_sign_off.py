"""Several classes, regression and ranking against scikit-learn and scipy, on seeded synthetic files.

Each file has ties and weights, and groups from which some classes are absent.
"""

import math
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from tests.support import check, errors, results, values

PETS = np.array(["cat", "dog", "fox", "owl"])
CLASS_SCORES = {name: f"p_{name}" for name in PETS.tolist()}


def synthetic(seed, rows=240):
    random = np.random.default_rng(seed)
    group = random.choice(3, rows, p=[0.93, 0.04, 0.03])
    truth = random.choice(4, rows, p=[0.5, 0.3, 0.15, 0.05])
    chances = special.softmax(random.normal(size=(rows, 4)) + 1.5 * np.eye(4)[truth], axis=1)
    score = special.expit(random.normal(truth > 0, 1.0)).clip(0.01, 0.99).round(1 + seed % 3).clip(0.01, 0.99)
    y = random.integers(0, 30, rows)
    columns = {
        "g": group,
        "w": random.integers(1, 6, rows),
        "pet": PETS[truth],
        "guess": PETS[chances.argmax(1)],
    }
    columns |= {
        "yes": (truth > 0) * 1,
        "s": score,
        "y": y,
        "fit": (y + random.normal(0, 5, rows)).round(seed % 2),
    }
    return pd.DataFrame(columns | dict(zip(CLASS_SCORES.values(), chances.T, strict=True)))


def macro(measure):
    """The mean of the classes' values, which is undefined where scikit-learn would put 0 for one."""
    return lambda d, w: measure(d.pet, d.guess, average=None, sample_weight=w, zero_division=np.nan).mean()


def both_vary(peer):
    return lambda d, w: peer(d, w) if min(d.pet.nunique(), d.guess.nunique()) > 1 else math.nan


def ranked(peer):
    def of_roc(d, w):
        if d.yes.nunique() < 2:
            return math.nan
        return peer(d, w, *metrics.roc_curve(d.yes, d.s, sample_weight=w, drop_intermediate=False))

    return of_roc


def precision_at(d, w, alarms, recall, cutoffs):
    return metrics.precision_score(d.yes, d.s >= cutoffs[recall >= 0.6 - 1e-12].max(), sample_weight=w)


def in_top(d, w, share):
    """The weight of positives in the top share, with each tied row given its tie's mean label."""
    rows = d.assign(mean=d.groupby("s").yes.transform(lambda y: np.average(y, weights=w[y.index])))
    each = rows.loc[rows.index.repeat(10 * w)].sort_values("s", ascending=False)["mean"].to_numpy()
    return each[: round(share * len(each))].sum() / 10


def slope(d, w):
    ends = d.groupby("yes").s.agg(["min", "max"])
    if len(ends) < 2 or ends["max"].min() <= ends["min"].max():
        return math.nan
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-13)
    return model.fit(special.logit(d[["s"]]), d.yes, sample_weight=w).coef_.item()


def chances(d):
    return d[list(CLASS_SCORES.values())].to_numpy()


def macro_auc(d, w):
    if d.pet.nunique() < 4:
        return math.nan
    return metrics.roc_auc_score(d.pet, chances(d), multi_class="ovr", sample_weight=w)


PEERS = {
    "pets.recall(class = dog)": lambda d, w: metrics.recall_score(
        d.pet == "dog", d.guess == "dog", sample_weight=w, zero_division=np.nan
    ),
    "pets.precision(class = fox)": lambda d, w: metrics.precision_score(
        d.pet == "fox", d.guess == "fox", sample_weight=w, zero_division=np.nan
    ),
    "pets.recall(average = macro)": macro(metrics.recall_score),
    "pets.precision(average = macro)": macro(metrics.precision_score),
    "pets.f1(average = macro)": macro(metrics.f1_score),
    "pets.balanced_accuracy": lambda d, w: metrics.balanced_accuracy_score(d.pet, d.guess, sample_weight=w),
    "pets.kappa": lambda d, w: metrics.cohen_kappa_score(d.pet, d.guess, sample_weight=w),
    "pets.mcc": both_vary(lambda d, w: metrics.matthews_corrcoef(d.pet, d.guess, sample_weight=w)),
    "pets.log_loss": lambda d, w: metrics.log_loss(d.pet, chances(d), labels=PETS, sample_weight=w),
    "pets.brier": lambda d, w: metrics.brier_score_loss(d.pet, chances(d), labels=PETS, sample_weight=w),
    "pets.brier(class = owl)": lambda d, w: np.average((d.p_owl - (d.pet == "owl")) ** 2, weights=w),
    "pets.auc(average = macro)": macro_auc,
    "pets.top_k_accuracy(k = 2)": lambda d, w: metrics.top_k_accuracy_score(
        d.pet, chances(d), labels=PETS, sample_weight=w
    ),
    "flags.average_precision": ranked(
        lambda d, w, *_: metrics.average_precision_score(d.yes, d.s, sample_weight=w)
    ),
    "flags.somers_d": ranked(lambda d, w, alarms, recall, _: 2 * metrics.auc(alarms, recall) - 1),
    "flags.recall(specificity = 75%)": ranked(
        lambda d, w, alarms, recall, _: recall[alarms <= 0.25 + 1e-12].max()
    ),
    "flags.specificity(recall = 80%)": ranked(
        lambda d, w, alarms, recall, _: 1 - alarms[recall >= 0.8 - 1e-12].min()
    ),
    "flags.precision(recall = 60%)": ranked(precision_at),
    "flags.precision(top = 30%)": lambda d, w: in_top(d, w, 0.3) / (0.3 * w.sum()),
    "flags.recall(top = 30%)": lambda d, w: in_top(d, w, 0.3) / (w @ d.yes),
    "flags.calibration_slope": slope,
    "sizes.mae": lambda d, w: metrics.mean_absolute_error(d.y, d.fit, sample_weight=w),
    "sizes.rmse": lambda d, w: metrics.root_mean_squared_error(d.y, d.fit, sample_weight=w),
    "sizes.r2": lambda d, w: metrics.r2_score(d.y, d.fit, sample_weight=w),
    "sizes.spearman(y, fit)": lambda d, w: stats.spearmanr(d.y.repeat(w), d.fit.repeat(w)).statistic,
}


def spec_of(frame, folder, **keys):
    frame.to_csv(path := folder / "rows.csv", index=False)
    roles = {
        "pets": {"label": "pet", "prediction": "guess", "score": CLASS_SCORES},
        "flags": {"label": "yes", "score": "s", "prediction": "s >= 0.6"},
        "sizes": {"label": "y", "prediction": "fit"},
    }
    return {"distributions": {name: {"data": str(path), **own, **keys} for name, own in roles.items()}}


@pytest.mark.parametrize(("seed", "weighing"), [(0, None), (1, "weight"), (2, "count")])
def test_each_group_equals_its_peer(seed, weighing, tmp_path):
    frame = synthetic(seed)
    spec = spec_of(frame, tmp_path, **({weighing: "w"} if weighing else {}))
    claims = (
        {"id": str(at), "require": f"{text} ^ 1 <= 0", "for_each": "g"} for at, text in enumerate(PEERS)
    )
    found = results(spec, *claims)
    assert len(found) == 3 * len(PEERS)
    for result in found:
        text, rows = list(PEERS)[int(result.id)], frame[frame.g == int(result.group["g"])]
        with warnings.catch_warnings(action="ignore"):
            expected = PEERS[text](rows, rows.w if weighing else rows.w * 0 + 1)
        value = math.nan if result.value is None else result.value
        assert value == pytest.approx(expected, rel=1e-8, abs=1e-12, nan_ok=True), (text, result.group)


def table(variables, *rows, kind="counts", **keys):
    outcomes = {name: sorted({row[at] for row in rows}) for at, name in enumerate(variables)}
    return {"distributions": {"d": {"variables": outcomes, kind: list(map(list, rows)), **keys}}}


SIDES = ["label", "prediction"]
WORDS = table(SIDES, ("a", "a", 6), ("a", "b", 2), ("b", "b", 3), ("b", "c", 1), ("c", "c", 1), ("c", "a", 3))
BINARY = table(SIDES, (1, 1, 6), (1, 0, 2), (0, 0, 9), (0, 1, 3))
RANKED = table(["label", "score"], (1, 9, 3), (0, 7, 1), (1, 6, 2), (0, 4, 4))


def scored(*rows, **keys):
    return table(["label", "x", "y", "z"], *rows, **{"score": {"a": "x", "b": "y", "c": "z"}} | keys)


def with_keys(spec, **keys):
    return {"distributions": {"d": spec["distributions"]["d"] | keys}}


def test_a_class_of_a_yes_no_model_may_be_the_negative():
    assert values(BINARY, "recall(class = 0)", "recall(class = 1)", "precision(class = no)") == [
        0.75,
        0.75,
        9 / 11,
    ]
    flagged = with_keys(BINARY, prediction="`prediction` = 1")
    assert values(flagged, "precision(class = 0)") == [9 / 11]


def test_numbered_classes_match_between_sides_that_have_different_ones():
    numbered = table(SIDES, (0, 0, 4), (1, 1, 3), (2, 1, 1), (2, 0, 2))
    assert values(numbered, "balanced_accuracy", "precision(class = 1)") == pytest.approx([2 / 3, 3 / 4])


def test_a_tie_at_rank_k_is_a_miss():
    spec = scored(("a", 0.4, 0.4, 0.2, 1), ("b", 0.5, 0.25, 0.25, 2), ("c", 0.1, 0.2, 0.7, 5))
    assert values(spec, "top_k_accuracy(k = 1)", "top_k_accuracy") == [5 / 8, 6 / 8]


def test_a_result_about_the_positive_among_several_classes_names_it():
    about_one, about_all = results(with_keys(WORDS, positive="b"), "recall >= 0.5", "kappa >= 0")
    assert (about_one.evidence["class"], "class" in about_all.evidence) == ("b", False)
    assert "recall is of the class b against the rest" in about_one.reasons


@pytest.mark.parametrize(
    ("text", "value", "cutoff"),
    [
        ("recall(specificity = 80%)", 1, 6),
        ("recall(specificity = 100%)", 0.6, 9),
        ("specificity(recall = 61%)", 0.8, 6),
        ("specificity(recall = 0)", 1, None),
        ("precision(recall = 0)", 1, 9),
    ],
)
def test_an_operating_point_gives_its_cutoff(text, value, cutoff):
    (result,) = results(RANKED, f"{text} >= 0.5")
    assert (result.value, result.evidence.get("cutoff")) == (pytest.approx(value), cutoff)


def test_a_prevalence_may_be_an_interval():
    spec = BINARY | {"possibilities": {"rate": {"between": [0.1, 0.5]}}}
    holds, fails = results(
        spec, "precision(prevalence = rate) >= 0.24", "precision(prevalence = rate) >= 0.26"
    )
    assert (holds.verdict, fails.verdict, fails.value) == ("pass", "fail", pytest.approx(0.25))


def test_claims_are_proved_over_an_interval_of_tables():
    cells = ("a", "a", "0.5 - e"), ("a", "b", "e"), ("b", "b", 0.3), ("c", "c", 0.1), ("c", "b", 0.1)
    spec = table(SIDES, *cells, kind="pmf") | {"possibilities": {"e": {"between": [0, 0.1]}}}
    truth, guess, weights = list("aabcc"), list("abbcb"), [0.4, 0.1, 0.3, 0.1, 0.1]
    worst = {
        "mcc": metrics.matthews_corrcoef(truth, guess, sample_weight=weights),
        "f1(average = macro)": metrics.f1_score(truth, guess, average="macro", sample_weight=weights),
    }
    claims = [f"{text} >= {value + gap:.6f}" for text, value in worst.items() for gap in (-1e-3, 1e-3)]
    assert [each.verdict for each in results(spec, *claims)] == ["pass", "fail"] * 2


def test_a_calibration_slope_is_proved_over_an_interval():
    cells = (1, 0.9, "0.2 + e"), (1, 0.3, 0.1), (0, 0.9, "0.1 - e"), (0, 0.3, 0.6)
    spec = table(["label", "score"], *cells, kind="pmf") | {"possibilities": {"e": {"between": [0, 0.05]}}}
    least = math.log(2 * 6) / (special.logit(0.9) - special.logit(0.3))  # two scores are fitted exactly
    claims = (f"calibration_slope >= {least + gap:.6f}" for gap in (-0.01, 0.01))
    assert [each.verdict for each in results(spec, *claims)] == ["pass", "fail"]


def test_operating_points_of_a_binormal_model_equal_their_closed_forms():
    laws = {"yes": "normal(mean = 1, sd = 1)", "no": "normal(mean = 0, sd = 1)"}
    nodes = {"label": {"pmf": {"yes": 0.3, "no": 0.7}}, "score": {"parents": "label", "law": laws}}
    normal = stats.norm()
    alarms = normal.sf(1 + normal.isf(0.8))
    top = 0.3 * normal.sf(0.5) + 0.7 * normal.sf(1.5)
    expected = {
        "recall(specificity = 90%)": normal.sf(normal.ppf(0.9) - 1),
        "specificity(recall = 80%)": 1 - alarms,
        "precision(recall = 80%)": 0.3 * 0.8 / (0.3 * 0.8 + 0.7 * alarms),
        f"recall(top = {top:.15f})": normal.sf(0.5),
        "average_precision(score = bins(score, 1.5))": 0.3 * normal.sf(0.5) ** 2 / top
        + 0.3 * normal.cdf(0.5),
    }
    found = values({"distributions": {"model": {"network": nodes}}}, *expected)
    assert found == pytest.approx(list(expected.values()), rel=1e-6)


GOOD = ("a", 0.5, 0.3, 0.2, 1), ("b", 0.1, 0.8, 0.1, 1), ("c", 0.1, 0.1, 0.8, 1)


@pytest.mark.parametrize(
    ("spec", "text", "words"),
    [
        (WORDS, "recall(class = d)", 'class is "d", which is no outcome of label'),
        (WORDS, "f1(class = a, average = macro)", "does not take class"),
        (WORDS, "f1(average = micro)", "average is macro"),
        (WORDS, "f1_macro", "write f1(average = macro)"),
        (
            with_keys(WORDS, positive="a", prediction="`prediction` = a"),
            "recall(class = b)",
            "only whether the class is a",
        ),
        (RANKED, "recall(top = 10%, specificity = 90%)", "does not take specificity"),
        (RANKED, "recall(top = 10)", "did you mean 10%?"),
        (RANKED, "lift", "lift(top = 10%)"),
        (RANKED, "auc(class = 0)", "has one score"),
        (RANKED, "top_k_accuracy", "needs a score for each class"),
        (scored(*GOOD), "auc", "pass class = a or average = macro"),
        (scored(*GOOD, score={"a": "x", "b": "y + z"}), "log_loss", "a class that has no score"),
        (scored(*GOOD, ("a", 0.5, 0.3, 0.21, 1)), "brier", "must sum to 1"),
        (scored(*GOOD, ("a", 1.2, -0.1, -0.1, 1)), "log_loss", "scores from 0 to 1"),
        (scored(*GOOD, score={"a": "x"}), "log_loss", "two classes or more"),
        (scored(*GOOD), "top_k_accuracy(k = 3)", "cannot fail"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_mistake_is_refused_with_its_cause(spec, text, words):
    (error,) = errors(check(spec | {"requirements": [f"{text} >= 0.5"]}))
    assert words in f"{error.message} {error.hint}"


@pytest.mark.parametrize("name", ["sensitivity", "kappa", "rmse", "r2", "lift"])
def test_a_declared_name_wins_over_a_statistic(name):
    assert values(BINARY | {"values": {name: 7}}, f"{name} + count") == [27]
    assert values(BINARY | {"metrics": {name: "2 * count"}}, name) == [40]
