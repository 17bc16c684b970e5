"""How many jobs Spark runs for a spec, as its requirements and groups multiply. The rows are synthetic.

python benchmarks/spark_jobs.py       # needs the spark extra and Java
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark.sql import SparkSession

import safetyspec

ROWS = 50_000
SIZES = [(1, 2), (10, 2), (1, 200), (10, 200)]  # rounds of the claims, and groups
# Each round moves the cutoff, and so asks new questions of the data.
CLAIMS = [
    "gap(P(score >= {cutoff} | label) by region) <= 0.9",
    "max(E(amount | score >= {cutoff}) by region) <= 900",
    "min(auc(given amount >= {cutoff}) by region) >= 0.6",
    "max(cvar(amount, {cutoff}) by region) <= 990",
]
SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # for a short life
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.sql.shuffle.partitions": "2",
}


def frame(spark, groups):
    rows = spark.range(ROWS).selectExpr("id", "int(pmod(hash(id, 1), 2)) AS label")
    return rows.selectExpr(
        "label",
        "0.3 * label + pmod(hash(id, 2), 700000) / 1e6 AS score",
        "pmod(hash(id, 3), 100000) / 1e2 AS amount",
        f"concat('region ', id % {groups}) AS region",
    )


def main():
    spark = SparkSession.builder.config(map=SETTINGS).getOrCreate()
    print("| Requirements | Groups | Jobs | Wall (s) |\n|--:|--:|--:|--:|")
    with spark, TemporaryDirectory() as folder:
        spec = Path(folder, "spec.yaml")
        for rounds, groups in SIZES:
            claims = [claim.format(cutoff=(401 + 7 * n) / 1000) for n in range(rounds) for claim in CLAIMS]
            listed = "".join(f"  - {claim}\n" for claim in claims)
            spec.write_text(f"distributions:\n  rows: {{data: {{table: rows}}}}\nrequirements:\n{listed}")
            frame(spark, groups).createOrReplaceTempView("rows")
            spark.sparkContext.setJobGroup(name := f"{rounds} by {groups}", name)
            start = time.perf_counter()
            safetyspec.check(spec).raise_for_verdict()
            wall = time.perf_counter() - start
            jobs = spark.sparkContext.statusTracker().getJobIdsForGroup(name)
            print(f"| {len(claims)} | {groups} | {len(jobs)} | {wall:.0f} |", flush=True)


if __name__ == "__main__":
    main()
