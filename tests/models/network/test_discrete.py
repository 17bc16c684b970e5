"""Inference against enumeration and closed forms."""

import math
from fractions import Fraction

import numpy as np
import pytest

from safetyspec.core.diagnostics import Fault
from safetyspec.core.graph import Graph
from safetyspec.core.joint import Undefined
from safetyspec.core.model import Condition
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Constant, apply
from safetyspec.models.network import factors, nodes, plan
from safetyspec.models.network.discrete import DiscreteNetwork
from safetyspec.models.rows import Rows
from safetyspec.models.table import Table

ALWAYS = Condition()


def is_(name, outcome):
    return apply("=", Column(name), outcome)


def network(parents, tables, values=None):
    return DiscreteNetwork(Graph(parents), lambda name: Number.of(tables[name]), values)


def probability(model, event, given=ALWAYS):
    joint = model.joint([event], given)
    return joint.probability(joint.keys[:, 0] == 1)


def random_network(rng, count=7):
    names = [f"n{index}" for index in range(count)]
    sizes = {name: int(rng.choice([1, 2, 2, 3, 3, 4])) for name in names}
    parents = {
        name: tuple(map(str, rng.permutation(names[:index])[: rng.integers(4)]))
        for index, name in enumerate(names)
    }
    tables = {}
    for name in names:
        table = rng.random([sizes[each] for each in (*parents[name], name)])
        table[(table < 0.25) & (table < table.max(-1, keepdims=True))] = 0
        tables[name] = table / table.sum(-1, keepdims=True)
    return parents, tables


def enumerated(parents, tables):
    cases = np.indices([table.shape[-1] for table in tables.values()]).reshape(len(tables), -1)
    outcome = dict(zip(tables, cases, strict=True))
    weight = math.prod(
        tables[name][tuple(outcome[each] for each in (*parents[name], name))] for name in tables
    )
    columns = {name: codes.astype(float) for name, codes in outcome.items()}
    return Table(Rows(columns, Number.of(weight)))


def random_event(rng, names):
    a, b, *others = map(str, rng.permutation(names))
    return [
        is_(a, int(rng.integers(2))),
        apply("!=", Column(a), 1),
        apply("<=", Column(a), Column(b)),
        apply("or", *(is_(name, 1) for name in others)),
        apply(">=", apply("+", *(apply("*", Column(name), 0.1) for name in others)), 0.3),
        apply(">", apply("/", Column(a), Column(b)), 0.5),
    ][rng.choice(6, p=[0.35, 0.15, 0.15, 0.15, 0.15, 0.05])]


def answer(question, model):
    try:
        return question(model)
    except Undefined:
        return np.array([])


@pytest.fixture(params=["as shipped", "careful", "by matrices", "summarised", "min-fill"])
def route(request, monkeypatch):
    """Sends small networks down the routes that only large or extreme ones take."""
    for module, name, value in {
        "as shipped": [],
        "careful": [(factors, "_SAFE", 2.0)],
        "by matrices": [(factors, "_WORTH_BLAS", 0)],
        "summarised": [(nodes, "WIDE", 3)],
        "min-fill": [(plan, "_SEARCH_COST", 0)],
    }[request.param]:
        monkeypatch.setattr(module, name, value)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("seed", range(12))
def test_every_answer_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    parents, tables = random_network(rng)
    model, oracle, names = network(parents, tables), enumerated(parents, tables), list(parents)
    for _ in range(4):
        given = ALWAYS.given(*(random_event(rng, names) for _ in range(rng.integers(3))))
        x, y, group = (Column(str(name)) for name in rng.choice(names, 3))
        if rng.random() < 0.4:
            given = given.within([group], [rng.integers(2)])
        event, total = random_event(rng, names), apply("+", *map(Column, names))
        for question in [
            lambda m, terms=(x, event, y), given=given: m.joint(terms, given).keys.ravel(),
            lambda m, terms=(x, event, y), given=given: m.joint(terms, given).p.value,
            lambda m, terms=(x, total), given=given: m.expect(terms, given).value,
            lambda m, terms=(x, total), given=given: m.comoments([terms], given).value,
            lambda m, term=total, given=given: m.quantile(term, Number.of(0.71), given).value,
            lambda m, term=total, given=given: m.tail_mean(term, Number.of(0.71), given).value,
            lambda m, term=total, given=given: m.extent(term, given).value,
            lambda m, terms=(total, event), given=given: m.placements(*terms, given).mean.value,
        ]:
            assert answer(question, model) == pytest.approx(answer(question, oracle), rel=1e-11, abs=1e-13)


@pytest.mark.parametrize("seed", range(15))
def test_bounds_and_slopes_enclose_every_sampled_world(seed):
    rng = np.random.default_rng(seed)
    parents, tables = random_network(rng, 5)
    names = list(parents)
    moving = {str(name): side for side, name in enumerate(rng.choice(names, 2, replace=False))}

    def tables_at(mix):
        flipped = {name: (tables[name][..., ::-1], mix[side]) for name, side in moving.items()}
        return tables | {name: t * other + (1 - t) * tables[name] for name, (other, t) in flipped.items()}

    low = rng.choice([0, 0.3], 2)
    box = [Number.unknown(low[side], low[side] + 0.2, side, 2) for side in range(2)]
    event, given = is_(names[rng.integers(5)], 0), ALWAYS.given(apply("<=", Column(names[-1]), 1))
    found = probability(network(parents, tables_at(box)), event, given)
    for mix in [low, low + 0.2, *(low + 0.2 * rng.random((20, 2)))]:
        exact = float(probability(enumerated(parents, tables_at(mix)), event, given))
        assert found.bounds.low - 1e-14 <= exact <= found.bounds.high + 1e-14
        steps = np.array(found.gradient) * (mix - low - 0.1) / 0.1
        assert steps.min(0).sum() - 1e-14 <= exact - found.value <= steps.max(0).sum() + 1e-14


def chain(length, table):
    parents = {f"x{index}": (f"x{index - 1}",) if index else () for index in range(length)}
    return network(parents, dict.fromkeys(parents, table) | {"x0": [1, 0]})


def test_a_long_chain_has_an_honest_and_small_error():
    found = probability(chain(10_000, [[0.9999, 0.0001], [0, 1]]), is_("x9999", 0))
    assert abs(Fraction(float(found)) - Fraction(9999, 10_000) ** 9999) <= found.error < 1e-11


def sensors(count):
    parents = {"cause": ()} | {f"s{index}": ("cause",) for index in range(count)}
    return network(parents, dict.fromkeys(parents, ((0.999, 0.001), (0.001, 0.999))) | {"cause": [0.3, 0.7]})


def test_evidence_that_cancels_out_after_underflowing_leaves_the_prior():
    given = ALWAYS.given(*(is_(f"s{index}", int(index < 150)) for index in range(300)))
    assert float(probability(sensors(300), is_("cause", 0), given)) == pytest.approx(0.3, rel=1e-12)


def test_an_outcome_too_rare_for_a_float_is_still_possible_and_still_a_group():
    model, given = sensors(151), ALWAYS.given(*(is_(f"s{index}", 1) for index in range(150)))
    assert 0 < float(probability(model, is_("cause", 0), given)) < 1e-300
    rare = given.within([Column("cause")], [0])
    assert float(probability(model, is_("s150", 1), rare)) == pytest.approx(0.001, rel=1e-12)


def test_impossible_evidence_counts_although_it_is_separated_from_the_question():
    tables = {"a": [0.5, 0.5], "b": [0.5, 0.5], "c": np.eye(2), "d": np.eye(2)}
    model = network({"a": (), "b": (), "c": ("b",), "d": ("b",)}, tables)
    assert len(model.joint([Column("a")], ALWAYS.given(is_("c", 0), is_("d", 1)))) == 0
    assert len(model.joint([Column("a")], ALWAYS.given(is_("c", 0), is_("c", 1)))) == 0
    assert len(model.joint([Column("a")], ALWAYS.given(is_("c", 0), is_("d", 0)))) == 2


def test_one_blurred_cell_does_not_blur_the_others():
    table = Number(np.array([1e-12, 0.25, 0.75 - 1e-12]), np.array([1e-16, 0, 1e-16]))
    model = DiscreteNetwork(Graph({"a": ()}), lambda _: table)
    assert probability(model, is_("a", 1)).error < 1e-15
    assert probability(model, is_("a", 0)).error >= 0.99e-16


def coins(count):
    parents = {f"c{index}": () for index in range(count)}
    return network(parents, dict.fromkeys(parents, (0.9, 0.1))), [Column(name) for name in parents]


def test_wide_terms_need_no_full_joint():
    model, flips = coins(60)
    assert float(probability(model, apply("or", *flips))) == pytest.approx(1 - 0.9**60)
    three = apply("=", apply("+", *(apply("*", flip, 0.1) for flip in flips)), 0.3)
    assert float(probability(model, three)) == pytest.approx(math.comb(60, 3) * 0.1**3 * 0.9**57)
    assert float(probability(model, flips[0], ALWAYS.given(three))) == pytest.approx(3 / 60)
    cost = apply("+", *(apply("*", flip, math.sqrt(index)) for index, flip in enumerate(flips)))
    assert float(model.expect([cost], ALWAYS)[0]) == pytest.approx(0.1 * sum(map(math.sqrt, range(60))))


def test_a_wide_event_may_depend_on_an_unknown():
    model, flips = coins(40)
    cutoff = Constant.of(Number.unknown(0.5, 1.2, 0, 1))
    first = apply(">", flips[0], cutoff)
    low, high = probability(model, apply("or", first, *flips[1:])).bounds
    assert low <= 1 - 0.9**39 < 1 - 0.9**40 <= high


def test_a_question_that_is_too_large_says_its_size():
    model, flips = coins(30)
    with pytest.raises(Fault, match="1,073,741,824 cells"):
        model.joint(flips, ALWAYS)


def test_only_ancestors_are_looked_at_and_values_replace_positions():
    model = network({"a": (), "b": ("a",)}, {"a": [0.25, 0.75]}, {"a": np.array([10, 20])})
    assert float(model.expect([Column("a")], ALWAYS)[0]) == 17.5
