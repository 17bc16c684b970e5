"""A search of 500 segments of synthetic CSV rows, beside one `for_each` and pandas.

python benchmarks/segments.py          # 1 million rows
python benchmarks/segments.py 10       # so many million rows
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from measure import SAFETYSPEC, measure, table

# 36 single values and 539 pairs of them.
SIZES = {"a": 5, "b": 6, "c": 6, "d": 6, "e": 6, "f": 7}
PANDAS = """
import itertools, sys, pandas
rows = pandas.read_csv(sys.argv[1]).query("label == 1")
for size in (1, 2):
    for names in itertools.combinations("abcdef", size):
        print(rows.groupby(list(names)).prediction.mean().min())
"""


def generate(path, millions):
    columns = ", ".join(f"'{name}' || hash(i, '{name}') % {size} AS {name}" for name, size in SIZES.items())
    duckdb.sql(f"""COPY (
        SELECT {columns}, hash(i, 'y') % 2 AS label,
            (hash(i, 'y') + (hash(i, 'p') % 10 = 0)::UBIGINT) % 2 AS prediction
        FROM range({int(millions * 1e6)}) t(i)
    ) TO '{path}'""")
    return path


def check(data, name, for_each):
    spec = data.with_name(f"{name}.yaml")
    requirement = f"{{require: recall >= 0.7, for_each: {for_each}}}"
    spec.write_text(f"distributions: {{rows: {{data: {data.name}}}}}\nrequirements: [{requirement}]\n")
    return [SAFETYSPEC, "check", spec]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("millions", type=float, nargs="?", default=1)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        data = generate(Path(folder, "rows.csv"), options.millions)
        commands = {
            "One `for_each`, 5 groups": check(data, "groups", "a"),
            "575 segments": check(data, "segments", f"{{segments: [{', '.join(SIZES)}]}}"),
            "pandas, 575 segments": [sys.executable, "-c", PANDAS, data],
        }
        print(table(measure(commands, options.repeats)))


if __name__ == "__main__":
    main()
