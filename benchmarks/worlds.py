"""Claims over many worlds, each as a multiple of the time that a one-line spec takes.

Each claim's range must be the one that numpy and scipy find by trying every world, or a grid of them.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SAFETYSPEC, measure
from scipy.optimize import elementwise
from scipy.stats import norm

ONE_LINE = {
    "distributions": {"coin": {"pmf": {"heads": 0.5, "tails": 0.5}}},
    "requirements": ["P(heads) <= 0.6"],
}
RELAPSE = 0.15  # the chance that a stage passes on an error that the one before did not have


def pipeline(possibilities, *requirements, **sections):
    """Stages in a row, each of which keeps the error of the one before with an unknown chance."""
    first, *others = possibilities
    network = {"e0": {"pmf": {"yes": first, "no": "rest"}}}
    for nth, name in enumerate(others, 1):
        rows = {"yes": {"yes": name, "no": "rest"}, "no": {"yes": RELAPSE, "no": "rest"}}
        network[f"e{nth}"] = {"parents": [f"e{nth - 1}"], "pmf": rows}
    distributions = {"stages": {"network": network}}
    return {
        "possibilities": possibilities,
        "distributions": distributions,
        "requirements": requirements,
        **sections,
    }


def last_stage(error, keeps):
    for keep in keeps:
        error = error * keep + (1 - error) * RELAPSE
    return error


def finite(requirement="P(e4) <= 0.9", scale=1, **sections):
    values = np.linspace(0.35, 0.8, 10).round(3)
    first, *keeps = np.meshgrid(*[values] * 5, sparse=True)
    possibilities = {f"keep{nth}": values.tolist() for nth in range(5)}
    return pipeline(possibilities, requirement, **sections), scale * last_stage(first, keeps)


def intervals():
    first, *keeps = np.meshgrid(*[np.linspace(0.35, 0.9, 7)] * 6, sparse=True)
    possibilities = {f"keep{nth}": {"between": [0.35, 0.9]} for nth in range(6)}
    posterior = first * last_stage(1, keeps) / last_stage(first, keeps)
    return pipeline(possibilities, "P(e0 | e5) >= 0.25", "P(e5) <= 0.8"), posterior


def laws():
    ends = {"slow_share": [0.03, 0.08], "slow_mean": [410, 470], "slow_sd": [60, 95]}
    share, mean, sd = np.meshgrid(*(np.linspace(*each, 9) for each in ends.values()))

    def excess(t, share, mean, sd):
        return share * norm.sf(t, mean, sd) + (1 - share) * norm.sf(t, 180, 50) - 0.01

    t = elementwise.find_root(excess, (0.0, 2000.0), args=(share, mean, sd)).x

    def beyond(mean, sd):
        return sd**2 * norm.pdf(t, mean, sd) + (mean - t) * norm.sf(t, mean, sd)

    law = {"yes": "normal(mean = slow_mean, sd = slow_sd)", "no": "normal(mean = 180, sd = 50)"}
    network = {
        "slow": {"pmf": {"yes": "slow_share", "no": "rest"}},
        "latency": {"parents": ["slow"], "law": law},
    }
    spec = {
        "possibilities": {name: {"between": each} for name, each in ends.items()},
        "distributions": {"service": {"network": network}},
        "requirements": ["cvar(latency, 99%) <= 700", "quantile(latency, 99%) <= 650"],
    }
    return spec, t + (share * beyond(mean, sd) + (1 - share) * beyond(180, 50)) / 0.01


JOBS = {
    "A probability in 100,000 worlds": finite,
    "The same, failing, with a count of the worlds": lambda: finite("P(e4) <= 0.3"),
    "The same as a risk, with its harm table": lambda: finite(
        "risk <= 90", 100, harms={"error": {"when": "e4", "cost": 100}}
    ),
    "A posterior and a probability over six intervals": intervals,
    "A mixture's `cvar` and `quantile` over three intervals": laws,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    print("| Job | Wall (s) | Times a one-line spec |\n|---|--:|--:|")
    with TemporaryDirectory() as folder:
        path, small = Path(folder, "job.yaml"), Path(folder, "small.yaml")
        small.write_text(json.dumps(ONE_LINE))
        for name, job in JOBS.items():
            spec, values = job()
            path.write_text(json.dumps(spec))
            own, peer = ([SAFETYSPEC, "check", "--format", "json", each] for each in (path, small))
            report = json.loads(subprocess.run(own, capture_output=True, check=False).stdout)
            found, expected = report["specs"][0]["results"][0]["range"], (values.min(), values.max())
            if not np.allclose(found, expected, rtol=1e-8):
                sys.exit(f"{name}: safetyspec gives {found}, and numpy {expected}")
            cost, start = measure({"own": own, "peer": peer}, repeats).values()
            print(
                f"| {name} | {cost.wall:.2f} | {cost.wall / start.wall:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
