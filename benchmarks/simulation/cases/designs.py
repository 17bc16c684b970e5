"""Each statistic that has a method for clusters, weights or repeated looks, under that design."""

from collections.abc import Iterator

from simulation.cases.sign_off import classes, regression
from simulation.cases.spreads import LOGNORMAL, RARE_COST, correlated
from simulation.populations import Case, classifier, one, rates, rivals, scores, two_scores

RARE, COMMON = one((0, 1), (0.97, 0.03)), one((0, 1), (0.6, 0.4))
SCREEN = classifier(0.3, 0.85, 0.9)
TRIAGE = classes((0.6, 0.25, 0.15), (0.95, 0.8, 0.7))

BY_UNITS = [
    Case("proportion", RARE, "P(x)"),
    Case("proportion", COMMON, "P(x)"),
    Case("proportion", SCREEN, "precision"),
    Case("mean", LOGNORMAL, "E(x)"),
    Case("paired difference", rivals(0.05, 0.01), "accuracy - accuracy(prediction = old)"),
    Case("gap, ratio", rates((0.5, 0.6), (0.5, 0.4)), "gap(P(x) by g)"),
    Case("gap, ratio", rates((0.7, 0.6), (0.3, 0.3)), "ratio(P(x) by g)"),
    Case("f1, balanced accuracy", SCREEN, "f1"),
    Case("f1, balanced accuracy", SCREEN, "balanced_accuracy"),
    Case("auc", scores(0.3, 1.5), "auc"),
    Case("var, sd, cov, corr", LOGNORMAL, "var(x)"),
    Case("var, sd, cov, corr", correlated(4), "corr(x, y)"),
    Case("kappa, mcc, macro averages", SCREEN, "mcc"),
    Case("kappa, mcc, macro averages", TRIAGE, "f1(average = macro)"),
    Case("r2", regression(3), "r2"),
]


def cases() -> Iterator[Case]:
    for case in BY_UNITS:
        yield case._replace(design="clusters")
        yield case._replace(design="weights")
        if case.method == "gap, ratio" or case.text == "balanced_accuracy":
            yield case._replace(method="gap, ratio, balanced accuracy", design="opposed pairs")
        if case.method in ("proportion", "mean", "gap, ratio") or case.text in ("auc", "f1"):
            yield case._replace(method="proportion, mean, gap, f1, auc", design="clusters and weights")
    for design in ("many clusters", "weights"):  # on 200 clusters, it seldom passes a true claim
        yield Case("paired auc", two_scores(), "auc - auc(score = old)", design=design)
    for design in ("10 looks", "any looks"):
        yield Case("proportion", RARE, "P(x)", design=design)
        yield Case("proportion", COMMON, "P(x)", design=design)
    yield Case("mean", RARE_COST, "E(x)", design="any looks")
