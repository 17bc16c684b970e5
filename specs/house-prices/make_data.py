"""Write the synthetic file that spec.yaml checks. No row describes a real sale."""

import csv
from pathlib import Path

import numpy as np

ROWS = 2000

random = np.random.default_rng(16)
value = random.lognormal(5.7, 0.35, ROWS)  # in thousands


def seen(noise):
    return np.clip(value * random.lognormal(0, noise, ROWS), 50, 900).round().astype(int)


with Path(__file__).with_name("sales.csv").open("w", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["region", "price", "estimate", "champion"])
    regions = random.choice(["city", "suburb", "country"], ROWS, p=[0.4, 0.35, 0.25])
    writer.writerows(zip(regions, seen(0.05), seen(0.05), seen(0.1), strict=True))
