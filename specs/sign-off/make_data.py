"""Writes the two synthetic files that spec.yaml checks. No row describes a real person or loan."""

import csv
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def loans(random, rows, shift):
    """Applicants whose true odds of default are known, with two models that see them through noise."""
    sex = random.choice(["female", "male"], rows)
    age = random.integers(19, 76, rows)
    region = random.choice(["north", "south", "coast"], rows, p=[0.45, 0.35, 0.2])
    amount = np.minimum(np.round(random.lognormal(8.4, 0.6, rows), -1), 20_000).astype(int)
    log_odds = random.normal(-2.6 + shift, 2.0, rows) - 0.004 * (age - 45)

    def chance(noise):
        return 1 / (1 + np.exp(-(log_odds + random.normal(0, noise, rows))))

    defaulted = (random.random(rows) < chance(0)).astype(int)
    return {
        "sex": sex,
        "age": age,
        "region": region,
        "amount": amount,
        "pd": chance(0.3).round(3),
        "champion_pd": chance(1.5).round(3),
        "defaulted": defaulted,
    }


def write(path, columns):
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def main(folder=HERE):
    random = np.random.default_rng(2026)
    write(folder / "holdout.csv", loans(random, 5000, shift=0))
    live = loans(random, 1500, shift=0.15)
    write(folder / "live.csv", {name: live[name] for name in ("region", "pd")})


if __name__ == "__main__":
    main()
