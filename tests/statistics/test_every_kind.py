"""One distribution, written in every way that there is, gives the same value for every statistic."""

from itertools import product

import pytest

from safetyspec.statistics import STATISTICS
from tests.support import results

# Tenths, so that 10,000 rows hold the distribution exactly.
G = {"a": 5, "b": 3, "c": 2}
LABEL = {"a": {0: 7, 1: 3}, "b": {0: 4, 1: 6}, "c": {0: 5, 1: 5}}
SCORE = {0: {0.15: 6, 0.45: 3, 0.85: 1}, 1: {0.15: 1, 0.45: 3, 0.85: 6}}
H = {"a": {"a": 8, "b": 1, "c": 1}, "b": {"a": 2, "b": 7, "c": 1}, "c": {"a": 3, "b": 3, "c": 4}}
NAMES = ["g", "label", "score", "h"]
ROWS = [
    [g, label, score, h, G[g] * LABEL[g][label] * SCORE[label][score] * H[g][h]]
    for g, label, score, h in product(G, (0, 1), SCORE[0], G)
]
SHARED = {"prediction": "score >= 0.4", "define": {"x": "100 * score + label"}}
HARMS = {"miss": {"when": "label and not prediction", "cost": "x"}}

ARGUMENTS = {
    "P": "g = a | label",
    "cdf": "x, 45",
    "information": "g = c",
    "H": "g | label",
    "I": "h; score | g",
    "redundancy": "label",
    "best_accuracy": "label | h",
    "gini_impurity": "g",
    "cov": "x, label",
    "corr": "x, label",
    "spearman": "x, label",
    "lift": "top = 30%",
    "quantile": "x, 0.6",
    "cvar": "x, 0.6",
    **dict.fromkeys(["E", "var", "sd", "median", "min", "max", "theil"], "x | g != b"),
    **dict.fromkeys(["KL", "cross_entropy", "JS", "TV", "PSI"], "h || g"),
    "wasserstein": "x || 50 * label",
    "independent": "h; label | score",
    "iid": "g, h",
    "factorizes": "chain",
}
# A density needs a law, rows need a sample, arrows need a graph, and top-k a score for each class.
SPECIAL = {"pdf", "count", "separated", "parent", "ancestor", "top_k_accuracy"}
BESSEL = {"var": 7000 / 6999, "sd": (7000 / 6999) ** 0.5, "cov": 10000 / 9999}
CASES = [each for each in dict.fromkeys(STATISTICS.values()) if each.name not in SPECIAL]


def tenths(table):
    return {key: tenths(each) if isinstance(each, dict) else each / 10 for key, each in table.items()}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    path = tmp_path_factory.mktemp("kinds") / "rows.csv"
    lines = (",".join(map(str, row[:-1])) for row in ROWS for _ in range(row[-1]))
    path.write_text("\n".join([",".join(NAMES), *lines]))
    kinds = {
        "pmf": {"variables": NAMES, "pmf": ROWS, "normalize": True},
        "counts": {"variables": NAMES, "counts": ROWS},
        "data": {"data": str(path), "variables": {"score": list(SCORE[0])}},
        "network": {
            "network": {
                "g": {"pmf": tenths(G)},
                "label": {"parents": ["g"], "pmf": tenths(LABEL)},
                "score": {"parents": ["label"], "pmf": tenths(SCORE)},
                "h": {"parents": ["g"], "pmf": tenths(H)},
            }
        },
    }
    spec = {
        "distributions": {
            **{name: {**kind, **SHARED} for name, kind in kinds.items()},
            "chain": {"graph": ["g -> h -> label"]},
        },
        "harms": HARMS,
    }
    claims = [
        {
            "id": each.name,
            "require": f"{each.name}({ARGUMENTS.get(each.name, '')})" + ("" if each.claim else " > 0.55"),
            "under": list(kinds),
        }
        for each in CASES
    ]
    return {(result.id, result.under): result.value for result in results(spec, *claims)}


@pytest.mark.parametrize("kind", ["counts", "data", "network"])
@pytest.mark.parametrize("statistic", CASES, ids=lambda each: each.name)
def test_agrees_with_the_table(statistic, kind, found):
    factor = 1 if kind == "network" else BESSEL.get(statistic.name, 1)
    assert found[statistic.name, kind] == pytest.approx(found[statistic.name, "pmf"] * factor, rel=1e-11)
