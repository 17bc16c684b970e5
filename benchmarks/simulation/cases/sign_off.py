"""Several classes, regression, ranking, operating points and the calibration slope."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit, logit
from simulation.populations import Case, Population, chance, classifier, population, scores


def classes(shares: Sequence[float], recalls: Sequence[float]) -> Population:
    """A classifier whose mistakes go evenly to the other classes."""
    count = len(shares)

    def weight(label: int, prediction: int) -> float:
        right = recalls[label]
        return shares[label] * (right if label == prediction else (1 - right) / (count - 1))

    return population("label prediction", [range(count)] * 2, weight)


def regression(noise: float, outliers: float = 0.0) -> Population:
    """Predictions near a label from 0 to 20, with a share of them anywhere."""

    def weight(label: int, prediction: int) -> float:
        near = np.exp(-(((prediction - label) / noise) ** 2) / 2) / noise
        return np.exp(-label / 6) * (near + outliers / 8)

    return population("label prediction", [range(21)] * 2, weight)


def calibrated(slope: float, centre: float) -> Population:
    def weight(label: int, score: float) -> float:
        return np.exp(-((logit(score) - centre) ** 2) / 3) * chance(expit(slope * logit(score)), label)

    return population("label score", [(0, 1), expit(np.linspace(-5, 5, 41)).round(4).tolist()], weight)


def grades() -> Population:
    """A score with ten values, so that many rows tie at any cutoff."""
    return population(
        "label score", [(0, 1), range(10)], lambda label, score: 1.3 ** (score if label else 12 - score)
    )


def borderline() -> Population:
    """Four grades, with a cutoff that just misses both a specificity of 90% and a recall of 70%."""
    shares = {0: (0.6, 0.299, 0.061, 0.04), 1: (0.1, 0.201, 0.299, 0.4)}
    return population("label score", [(0, 1), range(4)], lambda label, score: shares[label][score])


def smooth_scores() -> Population:
    """A score with so many values that few rows tie."""

    def weight(label: int, score: float) -> float:
        return chance(0.3, label) * np.exp(-((score - 1.5 * label) ** 2) / 2)

    return population("label score", [(0, 1), np.linspace(-3, 4.5, 751).round(2).tolist()], weight)


def class_scores() -> Population:
    """Three classes, each with a score of six values that is higher where it is the label."""

    def weight(label: int, *own: int) -> float:
        return (0.6, 0.25, 0.15)[label] * 2.5 ** own[label]

    found = population("label a b c", [range(3), *[range(6)] * 3], weight)
    return found._replace(roles={"score": {0: "a", 1: "b", 2: "c"}})


def cases() -> Iterator[Case]:
    triage = classes((0.6, 0.25, 0.15), (0.95, 0.8, 0.7))
    many = classes([1.0] * 20, [0.9] * 20)
    for each in (classifier(0.5, 0.7, 0.6), classifier(0.15, 0.9, 0.95), triage):
        yield Case("kappa, mcc", each, "kappa")
        yield Case("kappa, mcc", each, "mcc")
    for each in (triage, many):
        for name in ("recall", "precision", "f1"):
            yield Case("macro averages", each, f"{name}(average = macro)")
    for each in (regression(3), regression(1, outliers=0.01)):
        yield Case("mae, rmse", each, "mae")
        yield Case("mae, rmse", each, "rmse")
        yield Case("r2", each, "r2")
        yield Case("spearman", each, "spearman(label, prediction)")
    for each in (smooth_scores(), scores(0.5, 1), scores(0.15, 2.5), grades(), borderline()):
        yield Case("average precision", each, "average_precision")
        for text in ("recall(specificity = 90%)", "specificity(recall = 80%)", "precision(recall = 70%)"):
            yield Case("operating points", each, text)
        for text in ("recall(top = 10%)", "precision(top = 10%)"):
            yield Case("top share, lift", each, text)
    yield Case("auc", scores(0.3, 1.5), "somers_d")
    yield Case("macro auc", class_scores(), "auc(average = macro)")
    for each in (classifier(0.5, 0.7, 0.6), classifier(0.15, 0.9, 0.95)):
        for name in ("precision", "npv"):
            yield Case("at a prevalence", each, f"{name}(prevalence = 5%)")
    for each in (calibrated(1, 0), calibrated(0.7, -2)):
        yield Case("calibration slope", each, "calibration_slope")
