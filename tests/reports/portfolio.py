"""Two synthetic models under one policy, whose report has every section and every kind of chart."""

import json

import numpy as np
import pandas as pd

from safetyspec.api.checking import Extras, check_all
from safetyspec.spec.bind.interface import Options

BRANCHES = 40


def loans(rows=2000):
    random = np.random.default_rng(7)
    score = random.beta(1.2, 3, rows).round(3)
    return pd.DataFrame(
        {
            "bad": (random.random(rows) < score).astype(int),
            "pd": score,
            "old_pd": (score + random.normal(0, 0.25, rows)).clip(0, 1).round(2),
            "branch": [f"b{number % BRANCHES}" for number in range(rows)],
            "age": random.integers(18, 80, rows),
            "region": random.choice(["north", "south", "coast"], rows, p=[0.5, 0.3, 0.2]),
        }
    )


def portfolio(folder, mark=""):
    """Write the specs and check them. `mark` is added to every name that may be free text."""
    frame = loans()
    frame["region"] += mark
    frame["branch"] += mark
    frame.to_csv(folder / "loans.csv", index=False)
    policy = {
        "policy": {},
        "requirements": {
            f"ranks{mark}": {"require": "auc >= 0.69", "confidence": "95%", "references": [f"4.1{mark}"]},
            "finds": {"require": "recall >= 0.5", "for_each": "branch", "references": [f"5.2{mark}"]},
            "calibrated": "ece <= 0.05",
        },
    }
    (folder / "policy.json").write_text(json.dumps(policy))
    terms = {"reason": f"few cases{mark}", "until": "2999-01-01", "owner": f"model risk{mark}"}
    for name, score in (("challenger", "pd"), ("champion", "old_pd")):
        holdout = {
            "data": "loans.csv",
            "description": f"Last year's loans{mark}",
            "where": "age >= 21",
            "label": "bad",
            "score": score,
            "prediction": f"{score} >= 0.3",
            "define": {"band": "bins(age, 30, 45, 60)"},
        }
        spec = {
            "name": f"{name.title()}{mark}",
            "metadata": {f"owner{mark}": f"credit{mark}"},
            "include": {"credit": "policy.json"},
            "distributions": {"holdout": holdout, "young": {"data": "loans.csv", "where": "age < 30"}},
            "under": "holdout",
            "harm_threshold": 1000,
            "harms": {
                "write_off": {"when": "bad and not prediction", "cost": 8000, "description": f"unpaid{mark}"},
                "refusal": {"when": "prediction and not bad", "cost": 400},
            },
            "requirements": {
                "precise": "average_precision >= 0.4",
                "steady": {"require": "accuracy >= 0.6", "for_each": "band"},
                "same-regions": "TV(young.region || holdout.region) <= 0.1",
                "rare": "P(harm) <= 20%",
            },
            "waivers": [
                {"requirement": "credit/finds", "group": {"branch": f"b{number}{mark}"}, **terms}
                for number in (1, 2)
            ],
        }
        (folder / f"{name}.json").write_text(json.dumps(spec))
    paths = [folder / "challenger.json", folder / "champion.json"]
    run = check_all(paths, Options(), extras=Extras(charts=True))
    assert run.verdict != "error", [each.message for spec in run.specs for each in spec.diagnostics]
    return run
