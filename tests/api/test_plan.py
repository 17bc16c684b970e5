import jsonschema
import numpy as np
import pytest
from scipy.stats import beta, binom

import safetyspec
from safetyspec.engine.planning import simulation
from safetyspec.engine.planning.exact import ProportionTest
from safetyspec.reports.plans import schema

ANSWER = "distributions: {answer: {pmf: {right: 0.95, wrong: rest}}}\n"


def powers(rate, limit, most):
    """The chance that Clopper-Pearson's upper bound is within the limit, for 0 to `most` rows."""
    rows, events = np.arange(most + 1)[:, None], np.arange(int(most * limit) + 1)
    return np.sum(
        binom.pmf(events, rows, rate) * (beta.isf(0.05, events + 1, rows - events) <= limit), axis=1
    )


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.setattr(simulation, "_LEAST_REPLICATES", 100)

    def run(text, **options):
        (tmp_path / "spec.yaml").write_text(text)
        document = safetyspec.plan(tmp_path / "spec.yaml", **options).to_dict()
        jsonschema.validate(document, schema())
        return document

    return run


@pytest.mark.parametrize(("rate", "limit"), [(0.05, 0.1), (0, 0.02), (0.35, 0.5), (0.7, 0.85)])
@pytest.mark.parametrize("share", [1, 0.6])
def test_the_exact_size_is_the_one_after_the_last_that_falls_short(rate, limit, share):
    sizes = np.arange(401)
    power = binom.pmf(sizes, sizes[:, None], share) @ powers(rate, limit, 400)
    assert ProportionTest(rate, limit, 0.05, share).rows(0.8) == np.flatnonzero(power < 0.8)[-1] + 1


def test_what_is_false_or_on_its_bound_has_no_number(plan):
    found = plan(ANSWER + "requirements: [P(right) >= 0.9, P(right) >= 0.95, P(right) >= 0.97]")
    assert [each["rows"] for each in found["requirements"]] == [203, None, None]
    assert (found["verdict"], found["rows"]) == ("fail", None)


def test_the_worst_world_may_differ_only_in_how_rare_the_positives_are(plan):
    (found,) = plan("""
        possibilities: {rate: {between: [10%, 50%]}}
        distributions:
          cases:
            network:
              label: {pmf: {yes: rate, no: rest}}
              prediction: {parents: [label], pmf: {yes: {yes: 0.9, no: rest}, no: {yes: 0.1, no: rest}}}
        requirements: [recall >= 0.8]""")["requirements"]
    assert (found["world"], found["counted_as"]) == ("rate = 10%", "positives")
    assert found["rows"] == ProportionTest(0.1, 0.2, 0.05, 0.1).rows(0.8)


def test_a_simulation_agrees_with_the_exact_power(plan):
    found = plan(ANSWER + "requirements: ['sqrt(P(wrong)) <= sqrt(0.15)']")
    assert found["method"] == "simulation"
    assert 0.75 < powers(0.05, 0.15, 200)[found["rows"]] < 0.96


def test_a_clustered_pilot_is_drawn_by_cluster(plan, tmp_path):
    lines = [f"{customer},{int(customer >= 2)}" for customer in range(40) for _ in range(8)]
    (tmp_path / "pilot.csv").write_text("\n".join(["customer,right", *lines]))
    text = "distributions: {pilot: {data: pilot.csv, cluster: %s}}\nrequirements: [P(right) >= 0.85]"
    clustered, independent = plan(text % "customer"), plan(text % "none")
    assert clustered["clusters"] == -(-clustered["rows"] // 8)
    assert 0.7 < clustered["clusters"] / independent["rows"] < 1.4


def test_check_gives_its_estimate_in_positives_and_in_rows(tmp_path):
    (tmp_path / "spec.yaml").write_text("""
        distributions:
          cases:
            variables: [label, prediction]
            counts: {yes: {yes: 18, no: 2}, no: {yes: 0, no: 980}}
            confidence: 95%
        requirements: [recall >= 0.8]""")
    (result,) = safetyspec.check(tmp_path / "spec.yaml").results
    rows = -(-result.rows_needed // 2) * 100
    assert f"{result.rows_needed} positives, about {rows:,} rows, give an even chance" in result.explanation


@pytest.mark.parametrize("key", ["weight: w, variables: {w: {between: [0, 1]}}", "count: w"])
def test_the_estimate_of_check_counts_rows_that_where_leaves_out(tmp_path, key):
    (tmp_path / "rows.csv").write_text("kept,right,w\n" + "1,1,1\n" * 20 + "0,1,\n")
    (tmp_path / "spec.yaml").write_text(
        f"distributions: {{d: {{data: rows.csv, where: kept, confidence: 95%, {key}}}}}\n"
        "requirements: [P(right) >= 0.9]"
    )
    (result,) = safetyspec.check(tmp_path / "spec.yaml").results
    assert f"about {result.rows_needed * 21 // 20} rows, give" in result.explanation
