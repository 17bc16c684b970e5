"""Each statistic against scipy, scikit-learn, numpy or a closed form, on one seeded synthetic sample."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn import metrics
from sklearn.calibration import calibration_curve

from safetyspec.statistics import STATISTICS
from tests.support import results, values

random = np.random.default_rng(7)
N = 600
g = random.choice(["a", "b", "c"], N, p=[0.5, 0.3, 0.2])
label = (random.random(N) < np.where(g == "a", 0.3, 0.6)).astype(int)
score = np.clip(np.floor((0.3 * label + 0.7 * random.random(N)) * 20) / 20 + 0.025, 0, 1).round(3)
prediction = (score > 0.5).astype(int)
x = random.integers(0, 6, N) * 10 + label
h = np.where(random.random(N) < 0.5, g, random.choice(["a", "b", "c"], N))
COLUMNS = {"g": g, "h": h, "label": label, "prediction": prediction, "score": score, "x": x}
CELLS = Counter(zip(*(column.tolist() for column in COLUMNS.values()), strict=True))
OUTCOMES = {name: np.unique(column).tolist() for name, column in COLUMNS.items()}
SPEC = {
    "distributions": {"d": {"variables": OUTCOMES, "counts": [[*key, n] for key, n in CELLS.items()]}},
    "harms": {"miss": {"when": "label and not prediction", "cost": "2 * x"}},
}


def counts(*columns):
    return np.array([n for _, n in sorted(Counter(zip(*columns, strict=True)).items())])


def bits(*columns):
    return stats.entropy(counts(*columns), base=2)


def calibration_error(bins):
    observed, predicted = calibration_curve(label, score, n_bins=bins)
    sizes = np.histogram(score, np.linspace(0, 1, bins + 1))[0]
    return np.average(abs(observed - predicted), weights=sizes[sizes > 0])


p, q = counts(g) / N, counts(h) / N
(tn, fp), (fn, tp) = metrics.confusion_matrix(label, prediction)
recalls = [metrics.recall_score(label[g == each], prediction[g == each]) for each in "abc"]
PEERS = {
    "P(g = a, label)": np.mean((g == "a") & (label == 1)),
    "cdf(x, 21)": stats.ecdf(x).cdf.evaluate(21),
    "count(x > 30)": np.sum(x > 30),
    "risk": np.mean(2 * x * label * (1 - prediction)),
    "E(x * score | g = b)": np.mean((x * score)[g == "b"]),
    "var(x)": np.var(x, ddof=1),
    "sd(x)": np.std(x, ddof=1),
    "cov(x, score)": np.cov(x, score)[0, 1],
    "corr(x, score)": stats.pearsonr(x, score).statistic,
    "quantile(x, 0.9)": np.quantile(x, 0.9, method="inverted_cdf"),
    "median(score)": np.quantile(score, 0.5, method="inverted_cdf"),
    "cvar(x, 0.75)": np.sort(x)[-N // 4 :].mean(),
    "min(x)": x.min(),
    "max(x - 3 * score)": (x - 3 * score).max(),
    "gini_impurity(g)": 1 - p @ p,
    "theil(x)": np.log(N) - stats.entropy(x),
    "information(g = c)": -np.log2(p[2]),
    "H(g, label)": bits(g, label),
    "H(label | g)": bits(g, label) - bits(g),
    "H(label | g = a)": bits(label[g == "a"]),
    "I(g; h)": metrics.mutual_info_score(g, h) / np.log(2),
    "I(g; label | h)": bits(g, h) + bits(label, h) - bits(g, label, h) - bits(h),
    "redundancy(g)": np.log2(3) - bits(g),
    "best_accuracy(label | g)": sum(counts(label[g == each]).max() for each in "abc") / N,
    "KL(g || h)": stats.entropy(p, q, base=2),
    "KL(g || h | label)": sum(
        np.mean(label == y) * stats.entropy(counts(g[label == y]), counts(h[label == y]), base=2)
        for y in (0, 1)
    ),
    "cross_entropy(g || h)": -p @ np.log2(q),
    "JS(g || h)": jensenshannon(p, q, base=2) ** 2,
    "TV(g || h)": abs(p - q).sum() / 2,
    "PSI(g || h)": stats.entropy(p, q) + stats.entropy(q, p),
    "accuracy": metrics.accuracy_score(label, prediction),
    "error_rate": metrics.zero_one_loss(label, prediction),
    "accuracy(label = g, prediction = h)": metrics.accuracy_score(g, h),
    "precision": metrics.precision_score(label, prediction),
    "npv": metrics.precision_score(label, prediction, pos_label=0),
    "recall": metrics.recall_score(label, prediction),
    "recall(prediction = score >= 0.7)": metrics.recall_score(label, score >= 0.7),
    "specificity": metrics.recall_score(label, prediction, pos_label=0),
    "fpr": fp / (fp + tn),
    "fnr": fn / (fn + tp),
    "selection_rate": prediction.mean(),
    "f1": metrics.f1_score(label, prediction),
    "balanced_accuracy": metrics.balanced_accuracy_score(label, prediction),
    "auc": metrics.roc_auc_score(label, score),
    "auc(score = x)": metrics.roc_auc_score(label, x),
    "ks": stats.ks_2samp(score[label == 1], score[label == 0]).statistic,
    "brier": metrics.brier_score_loss(label, score),
    "log_loss": metrics.log_loss(label, score),
    "mae(label = x, prediction = score)": metrics.mean_absolute_error(x, score),
    "rmse(label = x, prediction = score)": metrics.root_mean_squared_error(x, score),
    "r2(prediction = score)": metrics.r2_score(label, score),
    "spearman(x, score)": stats.spearmanr(x, score).statistic,
    "kappa": metrics.cohen_kappa_score(label, prediction),
    "mcc": metrics.matthews_corrcoef(label, prediction),
    "average_precision": metrics.average_precision_score(label, score),
    "somers_d": stats.somersd(label, score).statistic,
    "lift(top = 100%)": 1,
    "wasserstein(x || score)": stats.wasserstein_distance(x, score),
    "ece": calibration_error(10),
    "ece(bins = 4)": calibration_error(4),
    "gap(recall by g)": max(recalls) - min(recalls),
    "ratio(recall by g)": min(recalls) / max(recalls),
    "min(recall by g)": min(recalls),
    "max(recall by g)": max(recalls),
}


@pytest.fixture(scope="module")
def computed():
    return dict(zip(PEERS, values(SPEC, *PEERS), strict=True))


@pytest.mark.parametrize("expression", PEERS)
def test_equals_its_peer(expression, computed):
    assert computed[expression] == pytest.approx(PEERS[expression], rel=1e-10)


def test_every_statistic_of_a_table_has_a_peer():
    tested = {STATISTICS.get(expression.partition("(")[0].casefold()) for expression in PEERS}
    untested = {each.name for each in STATISTICS.values() if each not in tested and not each.claim}
    assert untested == {"pdf", "calibration_slope", "top_k_accuracy"}  # the last two are in test_sign_off.py


def test_failed_independence_brings_the_furthest_cell_and_the_g_test():
    (result,) = results(SPEC, "independent(g; label)")
    table = stats.contingency.crosstab(g, label).count
    test = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    williams = 1 + np.prod([N * np.sum(1 / table.sum(axis)) - 1 for axis in (0, 1)]) / (6 * N * test.dof)
    cell = result.evidence["cell"]
    assert result.verdict == "fail"
    assert result.value == pytest.approx(test.statistic / (2 * N * np.log(2)))
    assert result.evidence["p_value"] == pytest.approx(stats.chi2.sf(test.statistic / williams, test.dof))
    assert abs(cell["joint"] - cell["product"]) == pytest.approx(abs(table - test.expected_freq).max() / N)


def test_a_tied_quantile_gets_a_bin_of_its_own():
    spec = {
        "distributions": {
            "old": {"variables": ["x"], "counts": {0: 80, 1: 5, 2: 15}},
            "new": {"variables": ["x"], "counts": {0: 10, 1: 70, 2: 20}},
        }
    }
    assert values(spec, "TV(new || old, bins = 5)") == pytest.approx([0.7])
