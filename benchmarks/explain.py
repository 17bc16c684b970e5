"""How often `explain` calls a segment significant on pure noise, and how often it finds a planted one.

python benchmarks/explain.py              # 100 synthetic samples of each case
python benchmarks/explain.py --runs 1000 accuracy
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import binomtest

import safetyspec

ROWS = 3000
SIZES = {"region": 4, "device": 3, "plan": 2, "browser": 5}  # with `age`, about 180 segments
PLANTED = {"region": "region0", "device": "device0"}  # a twelfth of the rows


def accuracy(random, inside):
    """The error rate is 10%, and 30% in the segment."""
    return {"right": random.random(ROWS) >= np.where(inside, 0.3, 0.1)}


def rare_harm(random, inside):
    """The rate is 0.5%, and 8% in the segment."""
    return {"right": random.random(ROWS) >= np.where(inside, 0.08, 0.005)}


def skewed_mean(random, inside):
    """The loss is lognormal, and three times as large in the segment."""
    return {"loss": random.lognormal(size=ROWS) * np.where(inside, 3, 1)}


def auc(random, inside):
    """The score is binormal with an AUC of 0.92, and of 0.64 in the segment."""
    label = random.random(ROWS) < 0.4
    return {"label": label, "score": random.normal(size=ROWS) + label * np.where(inside, 0.5, 2)}


def clustered(random, inside):
    """Each customer has 3 rows and an error rate of their own: 10% on average, and 60% in the segment."""
    rate = np.where(inside[::3], 0.6, 0.1)
    own = np.repeat(random.beta(rate, 1 - rate), 3)
    return {"customer": np.arange(ROWS) // 3, "right": random.random(ROWS) >= own}


# Each with its claim, and the rows that share their other columns.
CASES = {
    "accuracy": (accuracy, "P(right) >= 0.95", 1),
    "rare-harm": (rare_harm, "P(not right) <= 0.1%", 1),
    "skewed-mean": (skewed_mean, "E(loss) <= 1", 1),
    "auc": (auc, "auc >= 0.95", 1),
    "clustered": (clustered, "P(right) >= 0.95", 3),
}


def significant(name, planted, seed, folder):
    """List the groups that `explain` calls significant in one sample."""
    outcome, claim, size = CASES[name]
    random = np.random.default_rng([seed, planted])
    units = {
        key: [f"{key}{code}" for code in random.integers(count, size=ROWS // size)]
        for key, count in SIZES.items()
    }
    rows = pd.DataFrame(units | {"age": random.integers(18, 90, ROWS // size)})
    rows = rows.loc[rows.index.repeat(size)]
    inside = (rows[list(PLANTED)] == pd.Series(PLANTED)).all(axis=1).to_numpy() & planted
    rows.assign(**outcome(random, inside)).to_csv(folder / "rows.csv", index=False)
    cluster = ", cluster: customer" if size > 1 else ""
    spec = folder / "spec.yaml"
    spec.write_text(
        f"distributions: {{rows: {{data: rows.csv{cluster}}}}}\nrequirements: {{claim: {claim}}}\n"
    )
    return [
        each["group"]
        for each in safetyspec.explain(spec, "claim").to_dict()["segments"]
        if each["significant"]
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--runs", type=int, default=100, help="of noise; a quarter as many are planted")
    options = parser.parse_args()
    print("| Case | Noise: any called real | Planted: found, and first |\n|---|---|---|")
    is_kept = True
    with TemporaryDirectory() as name:
        for case in options.cases:
            noise = [significant(case, False, seed, Path(name)) for seed in range(options.runs)]
            planted = [significant(case, True, seed, Path(name)) for seed in range(options.runs // 4)]
            alarms, found = sum(map(bool, noise)), sum(groups[:1] == [PLANTED] for groups in planted)
            print(f"| {case} | {alarms} of {len(noise)} | {found} of {len(planted)} |", flush=True)
            is_kept &= binomtest(alarms, len(noise), 0.05, alternative="greater").pvalue > 0.01
            is_kept &= 2 * found > len(planted)
    sys.exit(0 if is_kept else "too many false alarms, or too few planted segments found")


if __name__ == "__main__":
    main()
