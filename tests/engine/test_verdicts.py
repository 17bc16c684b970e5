"""The three verdicts, the rounding rule, groups and finite worlds."""

import pytest
import yaml

from tests.support import check, errors, results, values

SPEC = """
    values: {overall: P(late)}
    possibilities:
      cutoff: [1, 2, 3]
      place: [town, moon]
    distributions:
      flight: {pmf: {crash: 1e-13, ok: rest}}
      trips:
        variables: {region: [town, hills, moon], late: [yes, no], stops: [1, 2]}
        counts:
          - [town, yes, 1, 10]
          - [town, no, 1, 80]
          - [town, no, 2, 10]
          - [hills, yes, 2, 2]
          - [hills, no, 2, 2]
"""
UNDEFINED = "P(late | region = moon) < 0.5"
VERDICTS = {
    "0.1 + 0.2 <= 0.3": "pass",
    "0.1 + 0.2 > 0.3": "fail",
    "0.1 + 0.2 != 0.3": "fail",
    "P(crash) <= 1e-15": "fail",
    "1 - P(ok) <= 1e-15": "fail",
    "1 - P(ok) = 1e-13": "pass",
    "P(crash) > 0": "pass",
    "P(ok) < 1": "pass",
    "quantile(crash, 1) = 1": "pass",
    "1 / 0 >= inf": "pass",
    "0 / 0 <= 1": "inconclusive",
    "(0.1 + 0.2 - 0.3) / (0.3 - 0.1 - 0.2) <= 0": "inconclusive",
    "E(ln(stops - 2)) < 1": "inconclusive",
    "E(if(stops > 1, 1 / (stops - 1), 0)) < 1": "pass",
    "P(late) = 0.11 within 0.01": "pass",
    "P(late) = 0.1 within 0.01": "fail",
    "P(late) <= 0.11 within 0.01": "pass",
    "P(late) != 0.11 within 0.01": "fail",
    UNDEFINED: "inconclusive",
    f"not {UNDEFINED}": "inconclusive",
    f"{UNDEFINED} and 1 > 2": "fail",
    f"{UNDEFINED} and 2 > 1": "inconclusive",
    f"{UNDEFINED} or 2 > 1": "pass",
    f"{UNDEFINED} or 1 > 2": "inconclusive",
    "gap(P(late) by region) < 1": "inconclusive",
    "gap(P(late) by stops | region = hills) < 1": "inconclusive",
    "ratio(E(-1 - late) by stops) >= 0": "inconclusive",
    "corr(late, stops | region = hills) < 1": "inconclusive",
    "auc(label = late, score = stops given late) > 0": "inconclusive",
    "possible(crash)": "pass",
    "necessary(ok)": "fail",
    "not possible(crash | ok)": "pass",
    "not possible(ok | ok and crash)": "inconclusive",
    "not possible(region = moon)": "inconclusive",
    "count(region = moon) = 0": "pass",
    "necessary(cutoff > 1 | cutoff != 1)": "pass",
    "not possible(cutoff = 1 | cutoff > 5)": "inconclusive",
    "P(stops >= cutoff) > 0": "fail",
    "P(late | region = place) < 0.5": "inconclusive",
    "P(late | region = place) > 0.5": "fail",
    "lowest(P(late | region = place)) <= 0.5": "pass",
    "lowest(P(late | region = place)) >= 0.05": "inconclusive",
    "cardinality(place | P(late | region = place) < 0.5) <= 1": "inconclusive",
    "cardinality(place | P(late | region = place) < 0.5) <= 2": "pass",
}


def test_verdicts():
    assert {result.claim: result.verdict for result in results(SPEC, *VERDICTS)} == VERDICTS


def by_group(requirement, spec=SPEC):
    return {
        tuple((each.group or {}).values()): (each.verdict, each.value) for each in results(spec, requirement)
    }


def test_a_declared_outcome_with_no_rows_is_a_group():
    assert by_group({"require": "P(late) <= 2 * overall", "for_each": "region"}) == {
        ("town",): ("pass", 0.1),
        ("hills",): ("fail", 0.5),
        ("moon",): ("inconclusive", None),
    }


def test_crossed_groups_are_all_the_declared_combinations():
    found = by_group({"require": "count >= 5", "for_each": ["late", "stops"], "given": "region = town"})
    assert found == {
        ("yes", "1"): ("pass", 10),
        ("no", "1"): ("pass", 80),
        ("no", "2"): ("pass", 10),
        ("yes", "2"): ("fail", 0),
    }


def test_skipped_groups_are_named():
    (result,) = results(SPEC, {"require": "P(late) < 0.2", "for_each": "region", "skip_groups_below": 5})
    assert [each["group"]["region"] for each in result.evidence["skipped_groups"]] == ["hills", "moon"]
    assert "hills" in result.explanation


def test_no_group_is_inconclusive():
    requirement = {"require": "P(late) < 0.2", "for_each": "region", "skip_groups_below": 500}
    assert by_group(requirement) == {(): ("inconclusive", None)}


def test_a_group_need_hold_only_in_the_worlds_that_have_it():
    spec = """
        possibilities: {p: {possible: [0, 0.2]}}
        distributions: {d: {variables: [g, y], pmf: {a: {yes: p, no: p}, b: {yes: 0.1, no: rest}}}}
    """
    assert by_group({"require": "P(y) <= 0.4", "for_each": "g"}, spec) == {
        ("a",): ("fail", 0.5),
        ("b",): ("pass", pytest.approx(1 / 6)),
    }


def test_a_group_that_one_distribution_lacks_is_not_passed_over():
    spec = """
        distributions:
          old: {variables: [g, y], counts: {a: {yes: 1, no: 1}}}
          new: {variables: [g, y], counts: {A: {yes: 3, no: 1}, b: {yes: 1, no: 0}}}
    """
    assert by_group({"require": "new.P(y) - old.P(y) >= 0", "for_each": "g"}, spec) == {
        ("A",): ("pass", 0.25),
        ("b",): ("inconclusive", None),
    }


def test_the_worst_world_has_the_smallest_margin():
    (result,) = results(SPEC, "P(stops >= cutoff) >= 0.5")
    assert (result.world, result.range, result.value) == ({"cutoff": 3}, (0, 1), 0)
    assert result.evidence["failing_values"] == {"cutoff": [2, 3]}


def test_a_pass_within_sampling_error_is_noted():
    close, clear = results(SPEC, "P(late) <= 0.12", "P(late) <= 0.5")
    assert "12 of 104" in close.headline
    assert "sampling error" in close.explanation
    assert "sampling error" not in clear.explanation


def test_a_value_never_prints_on_the_wrong_side_of_its_bound():
    (result,) = results("distributions: {d: {pmf: {a: 0.91996, b: rest}}}", "P(a) >= 0.92")
    assert result.headline.startswith("0.91996")


def test_harms_are_summarised_at_their_worst():
    report = check("""
        possibilities: {p: [0.1, 0.2, 0.3]}
        distributions: {d: {pmf: {a: p, b: rest}}}
        harm_threshold: 50
        harms: {big: {when: a, cost: 100}, small: {when: b, cost: 50}}
        requirements: [risk < 100]
    """)
    found = [(each.is_harm, each.threshold, each.probability, each.risk) for each in report.harms]
    assert found == [pytest.approx((True, 50, 0.3, 30)), pytest.approx((False, 50, 0.9, 45))]


def test_too_many_worlds_are_refused():
    unknowns = {f"u{n}": list(range(10)) for n in range(6)}
    (error,) = errors(check({"possibilities": unknowns, "requirements": [" + ".join(unknowns) + " >= 0"]}))
    assert "100,000" in error.message


def test_a_tolerance_is_held_against_a_divergence_above_one_bit():
    spec = """
        distributions:
          d:
            variables: {p: [a, b, c, d], q: [a, b, c, d]}
            pmf: {a: {a: 1/4}, b: {b: 1/4}, c: {c: 1/4}, d: {d: 1/4}}
          apart: {graph: [p, q]}
    """
    report = check(
        {
            **yaml.safe_load(spec),
            "requirements": ["d.independent(p; q) within 1 bits", "factorizes(apart) within 1.5 bits"],
        }
    )
    assert [(each.verdict, each.value) for each in report.results] == [("fail", pytest.approx(2))] * 2
    assert report.diagnostics == ()


def test_a_statistic_that_makes_groups_or_restricts_is_of_the_whole():
    grouped = by_group({"require": "count > 0", "for_each": "stops > E(stops)", "given": "late > P(late)"})
    assert grouped == {("no",): ("pass", 10), ("yes",): ("pass", 2)}
    (result,) = results(SPEC, "gap(count by bins(stops, E(stops))) = 76")
    assert result.verdict == "pass"


def test_an_estimate_in_given_is_not_taken_for_certain():
    spec = """
        distributions:
          seen: {variables: [ok], counts: {yes: 6, no: 4}, confidence: 95%}
          model: {variables: [x], pmf: {0.5: 0.9, 0.7: 0.1}}
    """
    assert by_group({"require": "E(x) >= 0.6", "given": "x > P(ok)"}, spec)[()][0] == "inconclusive"


def test_sides_that_have_lost_their_digits_are_not_equal():
    spec = "distributions: {w: {law: exponential(rate = 0.5)}}"
    found = results(spec, "P(w > 2001) / P(w > 2000) >= 0.9", "P(w > 2001) / P(w > 2000) <= 0.1")
    assert [each.verdict for each in found] == ["inconclusive"] * 2


def test_groups_and_worlds_are_worded_as_they_were_written():
    spec = """
        possibilities: {rate: {between: [1%, 9%]}}
        distributions: {age: {pmf: {20: rate, 40: rest}}}
    """
    (result,) = results(spec, "P(age = 20) <= 5%")
    assert result.reasons == ("worst world: rate = 9%", "holds for rate up to 5%")
    young, _ = results(spec, {"require": "E(age) > 0", "for_each": "bins(age, 25, 60)"})
    assert (young.group, young.group_text) == ({"bins(age, 25, 60)": "<25"}, "age < 25")


def test_a_quotient_of_two_specks_is_not_infinite():
    (result,) = results("distributions: {d: {pmf: {a: rest, b: 2e-16}}}", "P(b) / (1 - P(a)) >= 100")
    assert result.verdict == "inconclusive"


def test_a_count_with_no_end_makes_too_many_groups():
    spec = {"distributions": {"n": {"law": "poisson(rate = 3)"}}}
    (error,) = errors(check({**spec, "requirements": ["max(E(n) by n) <= 5000"]}))
    assert "infinitely many groups" in error.message
    assert results(spec, "max(E(n) by n | n < 5) = 4")[0].verdict == "pass"


def test_independence_has_a_range_and_a_worst_world():
    spec = """
        possibilities: {p: [0.3, 0.5, 0.25]}
        distributions: {d: {variables: [a, b], pmf: {0: {0: p, 1: 0.5 - p}, 1: {0: 0.5 - p, 1: p}}}}
    """
    (result,) = results(spec, "independent(a; b)")
    assert (result.verdict, result.world) == ("fail", {"p": 0.5})
    assert (result.value, *result.range) == pytest.approx((1, 0, 1))


def test_a_harm_may_depend_on_an_unknown_alone():
    spec = """
        possibilities: {job: {possible: [clerk, pilot], impossible: [none]}}
        distributions: {coin: {pmf: {heads: 0.5, tails: 0.5}}}
        harms: {idle: {when: job = none, cost: 9}, aloft: {when: job = pilot, cost: 9}}
    """
    found = results(spec, "possible(idle)", "possible(harm | heads)", "cardinality(job | harm) = 1")
    assert [each.verdict for each in found] == ["fail", "pass", "pass"]


def test_only_the_harms_under_the_threshold_are_added_up():
    nodes = {f"x{nth}": {"pmf": {"yes": 0.1, "no": 0.9}} for nth in range(40)}
    harms = {f"h{nth}": {"when": f"x{nth}", "cost": 600 if nth < 2 else 1001 + nth**3} for nth in range(40)}
    spec = {"distributions": {"d": {"network": nodes}}, "harms": harms, "harm_threshold": 1000}
    assert values(spec, "P(harm)") == [pytest.approx(1 - 0.9**38 * 0.99)]


def test_separated_variables_share_no_information_in_any_world():
    spec = """
        possibilities: {p: {between: [0.1, 0.4]}}
        distributions:
          d:
            network:
              u: {pmf: {a: 0.3, b: rest}}
              v: &child {parents: [u], pmf: {a: {yes: p, no: rest}, b: {yes: 0.7, no: rest}}}
              w: *child
    """
    assert [each.verdict for each in results(spec, "I(v; w | u) = 0", "I(v; w) = 0")] == ["pass", "fail"]
