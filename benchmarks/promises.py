"""Simulations of what `plan` and `sweep` promise, on synthetic data that is drawn independently of them.

python benchmarks/promises.py                   # 1,000 samples for each line
python benchmarks/promises.py --samples 200
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

import safetyspec


def saved(path, distribution, requirements, **sections):
    path.write_text(
        yaml.safe_dump({**sections, "distributions": {"d": distribution}, "requirements": requirements})
    )
    return path


def table(key, cells):
    """A table over label and prediction, from the cells TP, FN, FP and TN."""
    tp, fn, fp, tn = cells
    return {"variables": ["label", "prediction"], key: {1: {1: tp, 0: fn}, 0: {1: fp, 0: tn}}}


def power_on_table(path, cells, claims, samples, random):
    rows = safetyspec.plan(saved(path, table("pmf", cells), claims)).to_dict()["rows"]
    drawn = (table("counts", each) for each in random.multinomial(rows, cells, samples).tolist())
    return rows, [safetyspec.check(saved(path, each | {"confidence": 0.95}, claims)).passed for each in drawn]


def power_on_clusters(path, samples, random):
    """Customers of 6 rows, of whom a tenth are right half the time and the others always."""

    def write(right):
        lines = (f"{customer},{cell:d}" for customer, cells in enumerate(right.tolist()) for cell in cells)
        path.with_name("rows.csv").write_text("\n".join(["customer,right", *lines]))

    def customers(count):
        return (random.random((count, 1)) >= 0.1) | (random.random((count, 6)) < 0.5)

    saved(path, {"data": "rows.csv", "cluster": "customer", "confidence": 0.95}, ["P(right) >= 0.9"])
    patterns = (np.arange(64)[:, None] >> np.arange(6)) % 2
    write(np.vstack([patterns, np.ones((9 * 64, 6), int)]))  # a pilot that is exactly the population
    found, passed = safetyspec.plan(path).to_dict(), []
    for _ in range(samples):
        write(customers(found["clusters"]))
        passed.append(safetyspec.check(path).passed)
    return found["rows"], passed


def false_passes(path, samples, random):
    """Sweep eight of ten equally likely kinds, so that each claim is just false."""
    claim = "P(kind = chosen) <= 9.999%"
    saved(path, {"data": "rows.csv", "confidence": 0.95}, [claim], values={"chosen": 0})
    shared, alone = [], []
    for _ in range(samples):
        np.savetxt(
            path.with_name("rows.csv"), random.integers(10, size=1000), "%d", header="kind", comments=""
        )
        found = safetyspec.sweep(path, {"chosen": range(8)})
        shared.append(bool(found))
        best = min(found.to_dict()["candidates"], key=lambda each: each["results"][0]["value"])
        alone.append(safetyspec.check(path, values=best["values"]).passed)
    return shared, alone


def rate(events):
    share = np.mean(events)
    return f"{share:.1%} ± {np.sqrt(share * (1 - share) / len(events)):.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--samples", type=int, default=1000)
    samples, random = parser.parse_args().samples, np.random.default_rng(0)
    rare, even = [0.018, 0.002, 0.049, 0.931], [0.45, 0.05, 0.05, 0.45]
    tables = {
        "`recall`, with 2% positives (exact)": (rare, ["recall >= 0.8"]),
        "`f1`": (even, ["f1 >= 0.85"]),
        "`recall` and `specificity` together": (even, ["recall >= 0.8", "specificity >= 0.8"]),
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "spec.yaml")
        print("| Planned for 80% | Rows | `check` passes |\n|---|--:|--:|")
        for name, (cells, claims) in tables.items():
            rows, passed = power_on_table(path, cells, claims, samples, random)
            print(f"| {name} | {rows:,} | {rate(passed)} |", flush=True)
        rows, passed = power_on_clusters(path, samples, random)
        print(f"| A proportion in clusters of 6 | {rows:,} | {rate(passed)} |", flush=True)
        shared, alone = false_passes(path, samples, random)
        print(f"\nOf 8 false candidates, `sweep` passes one in {rate(shared)} of samples.")
        print(f"`check` on the best of them passes in {rate(alone)}.")


if __name__ == "__main__":
    main()
