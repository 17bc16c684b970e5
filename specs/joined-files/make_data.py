"""Writes the four synthetic files that spec.yaml checks. No row describes a real patient or clinic."""

import csv
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
STUDIES = 1200
CLINICS = {"harbour": "urban", "market": "urban", "fells": "rural", "marsh": "rural", "quarry": "rural"}


def write(name, order, **columns):
    with (HERE / name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([cells[row] for cells in columns.values()] for row in order)


def main():
    random = np.random.default_rng(1)
    ids = [f"S{number:04}" for number in range(STUDIES)]
    fracture = (random.random(STUDIES) < 0.25).astype(int)
    clinic = random.choice(list(CLINICS)[:-1], STUDIES)

    def scores(noise):
        return (1 / (1 + np.exp(-random.normal(4 * fracture - 2, noise)))).round(3)

    write("predictions.csv", range(STUDIES), study_id=ids, clinic=clinic, score=scores(1.3))
    write("labels.csv", random.permutation(STUDIES), study_id=ids, fracture=fracture)
    write("last-release.csv", random.permutation(STUDIES), id=ids, score=scores(1.8))
    write("clinics.csv", range(len(CLINICS)), clinic=list(CLINICS), setting=list(CLINICS.values()))


if __name__ == "__main__":
    main()
