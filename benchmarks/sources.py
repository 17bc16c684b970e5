"""A gate on two joined CSV files beside one DuckDB query, and the same gate on a table of a database.

The rows are synthetic. PostgreSQL needs what `make test-database` installs.
"""

import argparse
import os
import runpy
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from large_csv import CUT, FIGURES, GATE, generate, python
from measure import SAFETYSPEC, measure, table

SERVER = Path(__file__).parents[1] / "tests" / "postgresql" / "server.py"
SPLIT = """
import sys, duckdb
duckdb.sql(f'''
    SET enable_progress_bar = false;
    CREATE VIEW cases AS SELECT 'S' || id AS study_id, * EXCLUDE id FROM read_csv('{sys.argv[1]}');
    COPY (SELECT * EXCLUDE label FROM cases) TO '{sys.argv[2]}';
    COPY (SELECT study_id, label FROM cases ORDER BY hash(study_id, 5)) TO '{sys.argv[3]}'
''')
"""
JOIN = """
import sys, duckdb
cells = duckdb.sql(f'''SELECT label, {sys.argv[3]}, gender, region, count(*)
    FROM read_csv('{sys.argv[1]}') JOIN read_csv('{sys.argv[2]}') USING (study_id) GROUP BY ALL''').fetchall()
"""
CREATE = """CREATE TABLE cases
    (id bigint, label int, prediction int, score float, amount float, gender text, region text)"""
TO_SQLITE = """
import csv, sqlite3, sys
with sqlite3.connect(sys.argv[2]) as database, open(sys.argv[1]) as file:
    next(file)
    database.execute(sys.argv[3])
    database.executemany("INSERT INTO cases VALUES (?, ?, ?, ?, ?, ?, ?)", csv.reader(file))
    database.execute("INSERT INTO cases SELECT cases.* FROM cases, (SELECT 1 FROM cases LIMIT 9)")
"""
MEANS = ["E(amount) <= 30000", "brier <= 0.2"]


def check(spec, distribution, requirements):
    claims = "".join(f"  - {claim}\n" for claim in requirements)
    spec.write_text(f"distributions:\n  rows: {{{distribution}}}\nrequirements:\n{claims}")
    return [SAFETYSPEC, "check", spec]


def joined_files(rows, repeats):
    predictions, labels = rows.with_name("predictions.csv"), rows.with_name("labels.csv")
    subprocess.run(python(SPLIT, rows, predictions, labels), check=True)
    joined = "data: predictions.csv, join: {truth: {data: labels.csv, on: study_id}}, label: truth.label"
    cutoff = "score >= 0.5"
    commands = {
        "safetyspec": check(rows.with_name("join.yaml"), joined, GATE),
        "DuckDB, one query": python(JOIN + FIGURES, predictions, labels, "prediction"),
        "safetyspec, cutoff": check(rows.with_name("cut.yaml"), f"{joined}, prediction: {cutoff}", CUT),
        "DuckDB, cutoff": python(JOIN + FIGURES, predictions, labels, cutoff),
    }
    return measure(commands, repeats)


def database_table(rows, kind, address):
    os.environ["SAFETYSPEC_DATABASE_BENCH"] = address
    command = check(rows.with_name("table.yaml"), "data: {database: bench, table: cases}", GATE + MEANS)
    return measure({kind: command}, 1)


def sqlite_table(folder, millions):
    """Measure ten copies of a tenth of the rows, which are far quicker to insert."""
    rows = generate(folder / "tenth.csv", millions / 10)
    subprocess.run(python(TO_SQLITE, rows, rows.with_suffix(".db"), CREATE), check=True)
    return database_table(rows, "SQLite", f"sqlite:///{rows.with_suffix('.db')}")


def postgresql_table(rows):
    with runpy.run_path(SERVER)["running"]() as server:
        copy = rows.rename(server.folder / rows.name)  # where the server may read it
        server.execute(CREATE, f"COPY cases FROM '{copy}' (FORMAT csv, HEADER)")
        copy.rename(rows)
        return database_table(rows, "PostgreSQL", server.address())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--millions", type=float, default=5, help="rows in each file or table")
    parser.add_argument("--repeats", type=int, default=5, help="of the join")
    parser.add_argument("--only", choices=["join", "database"])
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        rows = generate(Path(name, "rows.csv"), options.millions)
        if options.only != "database":
            print(f"Two joined files\n\n{table(joined_files(rows, options.repeats))}\n", flush=True)
        if options.only != "join":
            costs = sqlite_table(Path(name), options.millions) | postgresql_table(rows)
            print(f"A table of a database\n\n{table(costs)}")


if __name__ == "__main__":
    main()
