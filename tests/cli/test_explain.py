import json
from itertools import combinations
from pathlib import Path

import jsonschema
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import safetyspec
from safetyspec.core.graph import Graph
from safetyspec.core.separation import construct
from safetyspec.reports.explanations import schema


@pytest.fixture
def rows():
    random, size = np.random.default_rng(0), 900
    frame = pd.DataFrame(
        {
            "case_id": random.permutation(size),
            "site": random.choice(["a", "b", "=c"], size),
            "tier": random.choice(["x", "y", None], size),
            "change": random.integers(-1, 1, size),
            "label": random.integers(2, size=size),
        }
    )
    bad = (frame.site == "=c") & frame.tier.isna()
    frame["prediction"] = frame.label ^ (random.random(size) < np.where(bad, 0.7, 0.1))
    frame["loss"] = random.exponential(size=size) * np.where(frame.site == "b", 3, 1)
    frame.to_csv("rows.csv", index=False)
    return frame


def explained(claim, distribution="{data: rows.csv}", more="", **options):
    Path("spec.yaml").write_text(
        f"{more}\ndistributions: {{d: {distribution}}}\nrequirements:\n  it: {claim}\n"
    )
    found = safetyspec.explain("spec.yaml", "it", **options).to_dict()
    jsonschema.validate(found, schema())
    return found


@pytest.mark.parametrize(
    "claim", ["accuracy >= 0.9", "0.9 <= accuracy and count > 5"], ids=["lone", "conjunct"]
)
def test_segments_agree_with_pandas_and_fishers_test(rows, claim):
    found = explained(claim, by=["site", "tier"])
    assert (found["searched"], found["requirement_verdict"]) == (3 + 3 + 9, "fail")
    assert found["segments"][0]["group"] == {"site": "=c", "tier": "(missing)"}
    right, labelled = rows.label == rows.prediction, rows.fillna("(missing)")
    for segment in found["segments"]:
        inside = (labelled[list(segment["group"])] == pd.Series(segment["group"])).all(axis=1)
        assert segment["rows"] == inside.sum()
        assert (segment["value"], segment["without"]) == pytest.approx(
            (right[inside].mean(), right[~inside].mean())
        )
        assert segment["significant"] == (fisher_exact(pd.crosstab(inside, right), "less").pvalue < 0.05 / 15)


def test_a_mean_is_searched_over_all_columns_but_ids_and_roles(rows):
    found = explained("E(loss) <= 1")
    assert found["searched"] == (3 + 3 + 2) + (9 + 6 + 6)
    assert [each["group"] for each in found["segments"] if each["significant"]] == [{"site": "b"}]


def test_numbers_are_cut_at_quantiles(rows):
    worst = explained("E(loss) <= 1", by="loss")["segments"][0]
    edge = np.quantile(rows.loss, 0.9, method="inverted_cdf")
    assert (worst["group"], worst["rows"]) == ({"loss": f">{edge:.15g}"}, (rows.loss > edge).sum())


def test_nothing_is_significant_where_an_undeclared_id_repeats(rows):
    pd.concat([rows, rows]).to_csv("rows.csv", index=False)
    found = explained("accuracy >= 0.9", by="site")
    assert found["confidence"] is None
    assert [each["significant"] for each in found["segments"]] == [False]


def test_rows_against_a_proportion_are_written_with_their_place_and_no_formula(rows):
    found = explained("recall >= 0.9", by="site", rows="missed.csv")
    missed, written = rows[(rows.label == 1) & (rows.prediction == 0)], pd.read_csv("missed.csv")
    assert found["rows_written"] == len(missed)
    assert list(written.input_row) == list(missed.index + 1)
    assert list(written.site) == list(missed.site.replace("=c", "'=c"))
    assert list(written.change) == list(missed.change)


@pytest.mark.parametrize(
    ("words", "code"),
    [
        pytest.param("nope", "unknown-name", id="unknown id"),
        pytest.param("fair --rows old.csv", "file-exists", id="existing file"),
        pytest.param("fair --rows new.csv", "no-rows-against", id="rows of a model"),
        pytest.param("fair --by coin", "no-sample", id="columns of a model"),
    ],
)
def test_bad_input_is_refused(cli, words, code):
    Path("old.csv").write_text("kept")
    ending = cli(f"explain pass.yaml {words} --format json")
    assert (ending.code, json.loads(ending.out)["diagnostics"][0]["code"]) == (2, code)
    assert Path("old.csv").read_text() == "kept"


def test_a_failure_exits_with_0(cli):
    ending = cli("explain fail.yaml rare")
    assert (ending.code, ending.out[:4]) == (0, "FAIL")


def test_a_model_is_split_by_outcome_and_by_unknown():
    crash = "{parents: [rain], pmf: {yes: {yes: 0.5, no: rest}, no: {yes: 0.1, no: rest}}}"
    network = f"{{network: {{rain: {{pmf: {{yes: p, no: rest}}}}, crash: {crash}}}}}"
    found = explained("P(crash) <= 0.5", network, "possibilities: {p: {between: [0.1, 0.2]}}")
    shares = {(each["variable"], each["outcome"]): each["share"] for each in found["contributions"]}
    assert shares == pytest.approx({("rain", "yes"): 0.1 / 0.18, ("rain", "no"): 0.08 / 0.18})
    assert found["influences"] == [{"unknown": "p", "low": pytest.approx(0.14), "high": pytest.approx(0.18)}]


def test_a_separation_names_what_blocks_each_path():
    (found,) = explained("separated(a; b | e)", "{graph: [a -> c, b -> c, a -> e -> b]}")["separations"]
    blockers = {each["text"]: (each["observed"], each["colliders"]) for each in found["paths"]}
    assert blockers == {"a → e → b": (["e"], []), "a → c ← b": ([], ["c"])}


def test_the_construction_and_the_paths_agree_with_networkx():
    random = np.random.default_rng(0)
    for _ in range(100):
        peer = nx.DiGraph(pair for pair in combinations("abcde", 2) if random.random() < 0.5)
        peer.add_nodes_from("abcde")
        a, b, *observed = map(str, random.permutation(list("abcde"))[: random.integers(2, 5)])
        found = construct("", Graph({node: tuple(peer.pred[node]) for node in peer}), [[a], [b]], observed)
        assert found.separated == nx.is_d_separator(peer, a, b, set(observed))
        assert found.separated == all(path.observed or path.colliders for path in found.paths)
        assert len(found.paths) == len(list(nx.all_simple_paths(peer.to_undirected(), a, b)))
