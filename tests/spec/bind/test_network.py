import pytest

from tests.models.law.asking import errors, value

RAIN = "rain: {pmf: {yes: 0.2, no: rest}}"
WAIT = "wait: {law: exponential(rate = 1)}"


def network(*nodes):
    return "distributions:\n  net:\n    network:\n" + "".join(f"      {node}\n" for node in nodes)


def wet(table):
    return RAIN, f"wet: {{parents: [rain], pmf: {table}}}"


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        (wet("{yes: {dry: 0.1, damp: 0.9}}"), "no row for rain = no"),
        (wet("{yes: {dry: 0.1, damp: 0.9}, noo: {dry: 1, damp: 0}}"), 'did you mean "no"'),
        (
            wet("{yes: {dry: 0.1, damp: 0.9}, no: {dry: 0.5, damp: 0.6}}"),
            "row of wet for rain = no sum to 1.1",
        ),
        (wet("{yes: {dry: 0.1, damp: 0.9}, no: {dry: 0.5, dampp: 0.5}}"), 'did you mean "damp"'),
        (wet("{yes: {dry: 0.1, damp: 0.9}, no: {dry: 1}}"), 'no cell for "damp"'),
        (wet("{dry: 0.1, damp: 0.9}"), "nest by rain, then wet"),
        (wet("[[yes, dry, 0.5], [true, dry, 0.5], [no, dry, 1]]"), "twice in the row of wet for rain = yes"),
        ((RAIN, "wet: {pmf: {yes: {a: 1}, no: {a: 1}}}"), "parents"),
        ((RAIN, "wet: {parents: [rian], pmf: {yes: {a: 1}, no: {a: 1}}}"), 'did you mean "rain"'),
        ((RAIN, "wet: {outcomes: [dry, damp], pmf: {dry: 0.5, damb: 0.5}}"), 'did you mean "damp"'),
        ((RAIN, "wet: {outcomes: [dry, damp], pmf: {dry: 0.9999999}}"), "exactly 1"),
        ((RAIN, "wet: {equals: rian}"), 'did you mean "rain"'),
        ((RAIN, "wet: {equals: wet and rain}"), "wet -> wet"),
        ((RAIN, "wet: {equals: rain + 1, outcomes: [1, 3]}"), 'can be "2"'),
        ((WAIT, "long: {equals: 2 * wait, outcomes: [1, 3]}"), "bins"),
        ((RAIN, "x: {parents: [rain], law: {yes: poisson(rate = 1)}}"), "no row for rain = no"),
        ((RAIN, "x: {parents: [rain], law: {yes: poisson(rate = 1), no: exponential(rate = 1)}}"), "mixes"),
        ((RAIN, "x: {law: poisson(rate = 1), outcomes: [0, 1]}"), "says itself"),
        ((WAIT, "x: {parents: [wait], law: poisson(rate = 2)}"), "no argument reads it"),
        ((WAIT, "x: {parents: [wait], pmf: {a: wait / 1e6, b: rest}}"), "where wait ="),
        ((WAIT, "x: {parents: [wait], pmf: {a: exp(-wait), b: 0.5}}"), "sum to"),
        ((WAIT, "x: {parents: [wait], pmf: {a: 0.5 * sqrt(1 - wait), b: rest}}"), "undefined"),
        ((WAIT, "x: {parents: [wait], pmf: {a: 'if(7 < wait < 7.000001, 2, 0)', b: rest}}"), "-1"),
    ],
)
def test_a_fault_is_named_at_its_node(nodes, words):
    (error,) = errors(network(*nodes), "1 >= 0")
    assert words in f"{error.message} {error.hint}"
    assert error.span.line == 3 + len(nodes)


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (["x: {pmf: {a: exp(-wait), b: rest}}"], 1 / 2),
        (["y: {equals: 2 * wait}", "x: {parents: [wait, y], pmf: {a: exp(-wait - y), b: rest}}"], 1 / 4),
    ],
    ids=["a parent that only a cell names", "two continuous parents"],
)
def test_a_cell_is_averaged_over_the_continuous_nodes_that_it_reads(nodes, expected):
    assert value(network(WAIT, *nodes), "P(x = a)") == pytest.approx(expected)


def test_a_cycle_is_spelt_out():
    nodes = RAIN, "a: {parents: [b], pmf: uniform, outcomes: [0, 1]}", "b: {equals: c}", "c: {equals: a}"
    (error,) = errors(network(*nodes), "P(rain) >= 0")
    assert "a -> c -> b -> a" in error.message
    assert error.span.line == 5


def test_the_faults_of_all_rows_and_nodes_come_together():
    nodes = *wet("{yes: {a: 0.1, b: 0.1}, no: {a: 2, b: 2}}"), "x: {law: poisson(rate = -1)}"
    assert [error.span.line for error in errors(network(*nodes), "P(rain) >= 0")] == [5, 5, 6]


@pytest.mark.parametrize(
    ("nodes", "expression", "expected"),
    [
        (wet("{True: {Damp: 0.9, dry: rest}, 0: {damp: 0.1, DRY: rest}}"), "P(damp)", 0.26),
        (wet("{yes: {yes: 0.9, no: rest}, no: {true: 0.1, false: rest}}"), "P(wet)", 0.26),
        ((RAIN, "w: {parents: [rain], outcomes: [a, b], pmf: {yes: {a: 1}, no: {b: 1}}}"), "P(w = a)", 0.2),
        ((RAIN, "w: {parents: [rain], outcomes: [a, b, c, d], pmf: uniform}"), "P(w = a | rain)", 0.25),
        (("w: {pmf: {a: 1, A: 3}, normalize: true}",), "P(w = A)", 0.75),
        (("w: {pmf: {yes: 1}}",), "P(w = no)", 0),
        (("w: {pmf: {sun: 0.3, fog: rest}}", "grey: {equals: fog}"), "P(grey)", 0.7),
        (("k: {equals: 3}",), "E(k)", 3),
    ],
)
def test_ways_to_write_a_node(nodes, expression, expected):
    assert value(network(*nodes), expression) == pytest.approx(expected)


def test_an_unknown_matters_only_to_the_descendants_of_its_node():
    nodes = RAIN, "x: {law: poisson(rate = u)}", "many: {equals: x * u > 4}", "cost: {equals: u * rain}"
    head = "possibilities:\n  u: [1, 2, 4]\n" + network(*nodes)
    assert value(head, "highest(P(many))") == pytest.approx(1 - 5 * 2.718281828459045**-4)
    assert value(head, "highest(E(cost))") == pytest.approx(0.8)
