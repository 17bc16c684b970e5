"""`lint` names, with no data, just the statistics to which `check` gives no bound."""

import numpy as np
import pandas as pd
import pytest

from safetyspec.statistics import STATISTICS

ARGUMENTS = {
    "P": "s > 0.3 | y",
    "count": "y",
    "information": "y",
    "I": "y; guess",
    "best_accuracy": "y | guess",
    "lift": "top = 20%",
    **dict.fromkeys(["cdf", "quantile", "cvar"], "s, 0.6"),
    **dict.fromkeys(["H", "redundancy", "gini_impurity"], "k"),
    **dict.fromkeys(["cov", "corr", "spearman"], "s, y"),
    **dict.fromkeys(["E", "var", "sd", "median", "min", "max", "theil"], "s"),
    **dict.fromkeys(["KL", "cross_entropy", "JS", "TV", "PSI", "wasserstein"], "guess || k"),
}
STRUCTURE = ["d.independent(y; guess)", "iid(guess, k)", "factorizes(apart)"]
NAMES = {each.name for each in STATISTICS.values() if not each.claim} - {"pdf"}  # which needs a law
CALLS = {name: f"{name}({ARGUMENTS[name]})" if name in ARGUMENTS else name for name in sorted(NAMES)}
CLAIMS = [
    *(CALLS | {"top_k_accuracy": "classes.top_k_accuracy(k = 1)"}).values(),
    "recall(specificity = 80%)",
    "specificity(recall = 80%)",
    "precision(top = 20%)",
    "npv(prevalence = 5%)",
    "f1(average = macro)",
    "ks(s || whole(s))",
    "KL(guess || k | y)",
    "kappa(label = k, prediction = guess)",
    "P(s > E(s))",
    "gap(P(y) by bins(s, quantiles = 2))",
]
DESIGNS = {
    "independent rows": {},
    "cluster": {"cluster": "site"},
    "weight with no maximum": {"weight": "site"},
    "weight": {"weight": "w"},
    "any looks with cluster": {"looks": "any", "cluster": "site"},
    "any looks": {"looks": "any"},
}


@pytest.mark.parametrize("design", DESIGNS)
def test_lint_foresees_each_statistic_that_gets_no_bound(write, report, design):
    chance, key = np.random.default_rng(0), np.arange(240)
    rows = {
        "y": key % 2,
        "s": chance.integers(1, 10, 240) / 10,
        "k": key % 7,
        "guess": key % 5,
        "site": key // 6,
    }
    pd.DataFrame(rows).assign(w=1 + key % 3).to_csv("rows.csv", index=False)
    sample = {"data": "rows.csv", "label": "y", "score": "s", "prediction": "s > 0.5", "confidence": "90%"}
    sample |= {
        "variables": {"y": [0, 1], "k": list(range(7)), "w": {"between": [0, 3]}, "s": {"between": [0, 1]}},
        **DESIGNS[design],
    }
    by_halves = {"require": "P(y) >= 0.4", "for_each": "bins(s, quantiles = 2)"}
    claims = [*(f"{each} >= 0.6" for each in CLAIMS), *STRUCTURE, by_halves]
    classes = sample | {"score": {0: "1 - s", 1: "s"}}
    spec = {
        "distributions": {"d": sample, "classes": classes, "apart": {"graph": ["y", "guess"]}},
        "under": "d",
    }
    spec |= {"harms": {"miss": {"when": "y and s < 0.5", "cost": 1}}, "requirements": claims}
    path = write("spec.yaml", spec)

    (checked,), (linted,) = (report(command, path)[1]["specs"] for command in ("check", "lint"))
    claim_at = {each["line"]: each["claim"] for each in checked["results"]}
    assert len(claim_at) == len(claims), [each["message"] for each in checked["diagnostics"]]
    unbounded = {each["claim"] for each in checked["results"] if each["method"] == "none"}
    foreseen = {claim_at[each["line"]] for each in linted["diagnostics"] if each["code"] == "no-method"}
    assert foreseen == unbounded != set()


def test_lint_reads_the_condition_of_a_waiver(write, report):
    sample = {"data": "rows.csv", "confidence": "90%", "cluster": "site"}
    waiver = {"reason": "new site", "until": "2999-01-01", "while": "median(s) >= 1"}
    claim = {"require": "P(y) >= 0.5", "waiver": waiver}
    path = write("spec.yaml", {"distributions": {"d": sample}, "requirements": [claim]})
    assert [each["code"] for each in report("lint", path)[1]["specs"][0]["diagnostics"]] == ["no-method"]
