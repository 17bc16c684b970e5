"""Everyday jobs on synthetic data, each beside the script that a user would write for it.

The first value of each report must equal what the script prints.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from math import isclose
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent

import duckdb
import numpy as np
import pandas as pd
from measure import SAFETYSPEC, measure

CHECK = [SAFETYSPEC, "check", "--format", "json"]
ACCURACY = """
    import duckdb
    duckdb.sql("SET enable_progress_bar = false")
    counts = duckdb.sql("SELECT site, label = (score >= 0.5), count(*) FROM '{}' GROUP BY ALL").fetchall()
    print(sum(n for _, right, n in counts if right) / sum(n for *_, n in counts))
"""


def cases(random, rows):
    label = random.random(rows) < 0.4
    return pd.DataFrame(
        {
            "site": random.choice(list("abcdefgh"), rows),
            "score": (0.75 * random.random(rows) + 0.25 * label).round(7),
            "amount": random.integers(1_000, 500_000, rows) / 100,
            "label": label.astype(int),
        }
    )


def features(random, rows, columns):
    return pd.DataFrame(random.normal(size=(rows, columns)).round(4)).add_prefix("x")


def write_spec(distributions, requirements, name="main", **sections):
    Path("specs").mkdir(exist_ok=True)
    spec = {**sections, "distributions": distributions, "requirements": requirements}
    Path(f"specs/{name}.yaml").write_text(json.dumps(spec, indent=1))


def scored(path, cutoff=0.5):
    return {"rows": {"data": f"../{path}", "prediction": f"score >= {cutoff}"}}


def script(text):
    return [sys.executable, "-c", dedent(text)]


def csv(random, scale):
    duckdb.from_df(cases(random, int(5e6 * scale))).write_csv("rows.csv")
    write_spec(scored("rows.csv"), ["accuracy >= 0.6", "gap(fpr by site) <= 0.1"])
    return script(ACCURACY.format("rows.csv"))


def ranks(random, scale):
    cases(random, int(1e7 * scale)).to_parquet("rows.parquet")
    write_spec(scored("rows.parquet"), ["auc >= 0.7", "ks >= 0.3"])
    return script("""
        import duckdb, numpy as np
        duckdb.sql("SET enable_progress_bar = false")
        query = "SELECT score FROM 'rows.parquet' WHERE label = {}".format
        no, yes = (np.sort(duckdb.sql(query(label)).fetchnumpy()["score"]) for label in (0, 1))
        below, up_to = (no.searchsorted(yes, side) / len(no) for side in ("left", "right"))
        ks = (below - np.arange(len(yes)) / len(yes)).max()
        print((below + up_to).mean() / 2)
    """)


def files(random, scale):
    Path("parts").mkdir()
    for index in range(int(2000 * scale)):
        cases(random, 100).to_parquet(f"parts/{index}.parquet")
    write_spec(scored("parts"), ["accuracy >= 0.6", "gap(recall by site) <= 0.2"])
    return script(ACCURACY.format("parts/*.parquet"))


def csv_files(random, scale):
    Path("parts").mkdir()
    for index in range(int(2000 * scale)):
        cases(random, 100).to_csv(f"parts/{index}.csv", index=False)
    write_spec(scored("parts"), ["accuracy >= 0.6", "gap(recall by site) <= 0.2"])
    return script(ACCURACY.format("parts/*.csv"))


def cutoffs(random, scale):
    cases(random, int(1e6 * scale)).to_parquet("rows.parquet")
    values = [step / 200 for step in range(50, 150)]
    harms = {"miss": {"when": "label and not prediction", "cost": "amount / 2"}}
    write_spec(scored("rows.parquet", "c"), ["risk <= 1000"], possibilities={"c": values}, harms=harms)
    return script(f"""
        import pandas as pd
        rows = pd.read_parquet("rows.parquet")
        score, cost = rows.score.to_numpy(), (rows.label * rows.amount / 2).to_numpy()
        print(max((cost * (score < c)).mean() for c in {values}))
    """)


def drift(random, scale):
    columns = int(200 * scale)
    for name in ("then", "now"):
        features(random, 20_000, columns).to_csv(f"{name}.csv", index=False)
    claims = [f"PSI(now.x{index} || then.x{index}, bins = 10) <= 0.1" for index in range(columns)]
    write_spec({name: {"data": f"../{name}.csv"} for name in ("then", "now")}, claims)
    return script("""
        import numpy as np, pandas as pd
        then, now = pd.read_csv("then.csv"), pd.read_csv("now.csv")
        def psi(name):
            edges = np.sort(then[name])[1999:19999:2000]
            q, p = (np.bincount(np.digitize(each[name], edges)) / 20000 for each in (then, now))
            return (p - q) @ np.log(p / q)
        print([psi(name) for name in then][0])
    """)


def columns(random, scale):
    features(random, 10_000, count := int(500 * scale)).to_csv("rows.csv", index=False)
    write_spec({"rows": {"data": "../rows.csv"}}, [f"E(x{index}) <= 0.1" for index in range(count)])
    return script("import pandas as pd; print(pd.read_csv('rows.csv').mean().iloc[0])")


def specs(random, scale):
    cases(random, 100_000).to_csv("rows.csv", index=False)
    for index in range(int(100 * scale)):
        write_spec(scored("rows.csv"), [f"auc >= {0.6 + index / 1e4}", "gap(recall by site) <= 0.1"], index)
    return [*CHECK, "specs/0.yaml"]


def distributions(random, scale):
    names = [f"d{index}" for index in range(int(200 * scale))]
    for name in names:
        cases(random, 200).to_csv(f"{name}.csv", index=False)
    sources = {name: {"data": f"../{name}.csv"} for name in names}
    write_spec(sources, [f"E({name}.score) <= 0.9" for name in names])
    return script(f"import pandas as pd; print([pd.read_csv(n + '.csv').score.mean() for n in {names}][0])")


JOBS = {
    job.__name__: job for job in (csv, ranks, files, csv_files, cutoffs, drift, columns, specs, distributions)
}


def first_value(command):
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return printed["specs"][0]["results"][0]["value"] if isinstance(printed, dict) else printed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS, help=", ".join(JOBS))
    parser.add_argument("--scale", type=float, default=1, help="of the rows, files, columns or specs")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Job | Wall (s) | Peer's wall (s) | Ratio | Peak (MiB) |\n|---|--:|--:|--:|--:|")
    for name in options.jobs:
        with TemporaryDirectory() as folder, chdir(folder):
            with ProcessPoolExecutor(1) as pool:  # or the data would count towards each child's peak memory
                writing = pool.submit(JOBS[name], np.random.default_rng(0), options.scale)
            commands = {"peer": writing.result(), "own": [*CHECK, "specs"]}
            expected, found = map(first_value, commands.values())
            if not isclose(found, expected, rel_tol=1e-9):
                sys.exit(f"{name}: safetyspec gives {found}, and the peer {expected}")
            peer, own = measure(commands, options.repeats).values()
        figures = f"{own.wall:.2f} | {peer.wall:.2f} | {own.wall / peer.wall:.1f} | {own.mebibytes:,.0f}"
        print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
