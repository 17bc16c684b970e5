"""A gate with `auc` on large synthetic Parquet files, beside a hand-written DuckDB script.

python benchmarks/large_parquet.py            # 10 and 100 million rows
python benchmarks/large_parquet.py 1 10       # so many million rows
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from large_csv import FIGURES, GATE, SORTING, check, generate, python
from measure import measure, table

# With the memory that safetyspec gives DuckDB on a small machine, so that both have to spill.
DUCKDB = """
import sys, duckdb
rows = f"read_parquet('{sys.argv[1]}')"
duckdb.sql(f"SET memory_limit = '1000MiB'; SET temp_directory = '{sys.argv[1]}.spill'")
cells = duckdb.sql(f"SELECT label, prediction, gender, region, count(*) FROM {rows} GROUP BY ALL").fetchall()
positives, negatives = (sum(c[4] for c in cells if c[0] == label) for label in (1, 0))
print(duckdb.sql(f'''
    SELECT sum(n * (ps - p / 2)) / {positives * negatives}, max(abs(ps / {positives} - ns / {negatives}))
    FROM (
        SELECT p, n, sum(p) OVER down AS ps, sum(n) OVER down AS ns
        FROM (SELECT score, sum(label)::DOUBLE AS p, sum(1 - label)::DOUBLE AS n FROM {rows} GROUP BY score)
        WINDOW down AS (ORDER BY score DESC ROWS UNBOUNDED PRECEDING)
    )
''').fetchall())
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("millions", type=float, nargs="*", default=[10, 100])
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    for millions in options.millions:
        with TemporaryDirectory() as folder:
            data = generate(Path(folder, "rows.parquet"), millions)
            commands = {
                "safetyspec, without `auc` and `ks`": check(data, "gate", GATE),
                "safetyspec, with them": check(data, "auc", GATE + SORTING),
                "DuckDB by hand, with them": python(DUCKDB + FIGURES, data),
            }
            costs = measure(commands, options.repeats)
        print(f"{millions:g} million Parquet rows\n\n{table(costs)}\n", flush=True)


if __name__ == "__main__":
    main()
