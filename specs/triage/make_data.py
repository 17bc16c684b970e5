"""Write the synthetic file that spec.yaml checks. No row describes a real patient."""

import csv
from pathlib import Path

import numpy as np

CLASSES = np.array(["routine", "soon", "urgent"])
ROWS = 2000

random = np.random.default_rng(16)
truth = random.choice(3, ROWS, p=[0.55, 0.3, 0.15])


def probabilities(signal):
    """A calibrated model that sees the true class through noise."""
    evidence = signal * (signal * np.eye(3)[truth] + random.normal(size=(ROWS, 3)))
    odds = np.exp(evidence) * [0.55, 0.3, 0.15]
    return odds / odds.sum(axis=1, keepdims=True)


new, old = probabilities(2.2), probabilities(1.6)
with Path(__file__).with_name("holdout.csv").open("w", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["shift", "need", "triaged", "champion", *(f"p_{name}" for name in CLASSES)])
    shifts = random.choice(["day", "night"], ROWS, p=[0.6, 0.4])
    answers = CLASSES[new.argmax(axis=1)], CLASSES[old.argmax(axis=1)]
    writer.writerows(zip(shifts, CLASSES[truth], *answers, *new.round(4).T, strict=True))
