"""Claims about structure, on views made by hand."""

import itertools

import numpy as np
import pytest
from scipy.stats import entropy

from safetyspec.core.graph import Graph
from safetyspec.core.joint import Undefined
from safetyspec.core.model import Condition, View
from safetyspec.core.number import Number
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.terms import Column, Variable, apply, look_up
from safetyspec.models.network.discrete import DiscreteNetwork
from safetyspec.models.rows import Rows
from safetyspec.models.table import Table
from safetyspec.statistics.independence import factorizes
from safetyspec.statistics.structure import ancestor, parent, separated

V = {name: Variable(name, Column(name), Outcomes("xyz")) for name in "abcd"}
A, B, C, D = V.values()
CHAIN = {"a": (), "c": ("a",), "b": ("c",), "d": ()}
COLLIDER = {"a": (), "b": (), "c": ("a", "b"), "d": ("c",)}


def network(parents, *events):
    rng = np.random.default_rng(0)
    tables = {name: Number.of(rng.dirichlet([1] * 3, (3,) * len(its))) for name, its in parents.items()}
    graph = Graph(parents)
    return View(DiscreteNetwork(graph, tables.get), Condition().given(*events), graph, V)


def table(cells, sample=False):
    columns = dict(zip("abcd", np.indices(cells.shape, float).reshape(cells.ndim, -1), strict=False))
    return View(
        Table(Rows(columns, Number.of(cells.ravel()), cells.ravel() if sample else None)), Condition()
    )


def families(parents):
    return [(V[name], tuple(V[each] for each in its)) for name, its in parents.items()]


@pytest.mark.parametrize(
    ("events", "strata", "blocked"),
    [
        ([], [], False),
        ([], [C], True),
        ([apply("=", C.term, 1)], [], True),
        ([apply("!=", C.term, 1)], [], False),
        ([apply("!=", C.term, 1), apply("!=", C.term, 2)], [], True),
        ([apply("=", C.term, D.term)], [], False),
        ([], [Variable("recoded", look_up(C.term, [5, 3, 4]))], True),
        ([], [Variable("coarse", look_up(C.term, [5, 3, 5]))], False),
        ([], [Variable("total", apply("+", C.term, D.term))], False),
        ([apply("=", A.term, B.term)], [C], False),
    ],
)
def test_only_knowing_the_middle_of_a_chain_blocks_it(events, strata, blocked):
    assert separated(network(CHAIN, *events), [[A], [B]], strata).number.value == blocked


@pytest.mark.parametrize(
    ("events", "strata", "why"),
    [
        ([], [C], "the collider c is open because it is observed"),
        ([], [D], "the collider c is open because its descendant d is observed"),
        ([apply("!=", D.term, 0)], [], "the collider c is opened by the condition on d"),
    ],
)
def test_a_failure_shows_the_path_and_what_opened_it(events, strata, why):
    finding = separated(network(COLLIDER, *events), [[A], [B]], strata)
    assert finding.reasons == ("open path: a → c ← b", why)
    assert finding.evidence["path"] == ["a", "c", "b"]
    assert list(finding.evidence["colliders"]) == ["c"]


def test_sets_are_separated_mutually_and_by_the_nodes_that_they_read():
    view = network(CHAIN)
    assert separated(view, [[A], [B], [D]], [C]).number.value == 1
    assert separated(view, [[D], [A], [B]], []).evidence["path"] == ["a", "c", "b"]
    assert separated(view, [[Variable("sum", apply("+", A.term, D.term))], [D]], []).number.value == 0


def test_parents_and_ancestors():
    view = network(COLLIDER)
    for claim, holding in [(parent, {"ac", "bc", "cd"}), (ancestor, {"ac", "bc", "cd", "ad", "bd"})]:
        assert {a + b for a in V for b in V if claim(view, V[a], V[b]).number.value} == holding


@pytest.mark.parametrize("seed", range(20))
def test_divergence_and_furthest_cell_against_the_product_written_out(seed):
    rng = np.random.default_rng(seed)
    p = rng.random((3, 3, 3)) * (rng.random((3, 3, 3)) < 0.6)
    p /= p.sum()
    q = np.nan_to_num(p.sum(1, keepdims=True) * p.sum(0, keepdims=True) / p.sum((0, 1)))
    chain = families({"a": (), "c": ("a",), "b": ("c",)})
    finding = factorizes(table(p), chain, False)
    assert finding.number.value == 0
    assert float(finding.divergence) == pytest.approx(entropy(p.ravel(), q.ravel(), base=2))
    assert float(factorizes(table(p), chain, True).number) == float(finding.divergence)
    cell = finding.evidence["cell"]
    index = tuple("xyz".index(cell["outcomes"][name]) for name in "abc")
    assert (cell["joint"], cell["product"]) == pytest.approx((p[index], q[index]))
    assert abs(p - q)[index] == pytest.approx(abs(p - q).max())
    assert factorizes(table(q), chain, False).number.value == 1


@pytest.mark.parametrize("rare", [1e-12, 1e-200])
def test_a_cell_that_only_the_product_has_counts_however_small(rare):
    finding = factorizes(table(np.array([[1, rare], [rare, 0]])), families({"a": (), "b": ()}), False)
    assert finding.number.value == 0
    assert finding.evidence["cell"]["outcomes"] == {"a": "y", "b": "y"}


def test_a_sample_gets_a_g_test():
    apart = families({"a": (), "b": ()})
    near, far = (table(np.array([[50.0, off], [off, 50]]), sample=True) for off in (48, 20))
    assert (
        factorizes(far, apart, False).evidence["p_value"]
        < 1e-5
        < factorizes(near, apart, False).evidence["p_value"]
    )


def test_the_arrows_of_a_network_prove_just_what_its_numbers_show():
    chains = [{x: (), y: (x,), z: (y,)} for x, y, z in itertools.permutations("abc")]
    conditions = [[], [apply("!=", D.term, 0)], [apply("<=", A.term, B.term)]]
    for parents, graph, events in itertools.product(
        [CHAIN, COLLIDER], [*chains, CHAIN, COLLIDER], conditions
    ):
        view = network(parents, *events)
        by_numbers = factorizes(View(view.model, view.condition), families(graph), False)
        assert factorizes(view, families(graph), False).number.value == by_numbers.number.value


def test_nothing_is_proved_under_an_impossible_condition():
    with pytest.raises(Undefined):
        factorizes(network(CHAIN, apply("=", D.term, 0), apply("=", D.term, 1)), families(CHAIN), False)
