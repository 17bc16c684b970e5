"""A gate with confidence on synthetic clustered rows, beside the same gate that takes them as independent.

python benchmarks/clusters.py          # a million clusters of three rows
python benchmarks/clusters.py 0.1      # so many million clusters
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from measure import SAFETYSPEC, measure, table

ROWS = """
    SELECT 'patient-' || (i // 3) AS patient_id, ['left', 'right'][1 + i % 2] AS eye, label,
        round(0.3 * label + 0.7 * (hash(i, 1) % 100000) / 100000, 5) AS score, hash(i, 2) % 60 AS wait
    FROM (SELECT i, (hash(i // 3) % 5 = 0)::INT AS label FROM range({}) AS rows(i))
"""
GATE = [
    "recall >= 0.7",
    "precision >= 0.3",
    "E(wait) <= 30",
    "gap(selection_rate by eye) <= 0.01",
    "auc >= 0.8",
]


def check(data, cluster):
    keys = {"prediction": "score >= 0.5", "variables": {"wait": {"between": [0, 60]}}, "confidence": "95%"}
    spec = {"distributions": {"scans": {"data": data.name, "cluster": cluster, **keys}}, "requirements": GATE}
    (path := data.with_name(f"{cluster}.yaml")).write_text(json.dumps(spec))
    return [SAFETYSPEC, "check", path]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("millions", type=float, nargs="?", default=1)
    clusters = round(parser.parse_args().millions * 10**6)
    with TemporaryDirectory() as folder:
        data = Path(folder, "scans.parquet")
        duckdb.sql(ROWS.format(3 * clusters)).write_parquet(str(data))
        costs = measure({f"`cluster: {name}`": check(data, name) for name in ("patient_id", "none")}, 1)
    print(f"{clusters:,} clusters\n\n{table(costs)}")


if __name__ == "__main__":
    main()
