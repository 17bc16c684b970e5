"""Every question has the same answer from the cube, from SQL, and from a table of the rows themselves."""

from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from safetyspec.core.diagnostics import Fault
from safetyspec.core.joint import Joint, Undefined
from safetyspec.core.model import (
    ALL_POSITIVES,
    NEGATIVES_ABOVE,
    POSITIVES,
    Condition,
    Pending,
    Placements,
    RankSum,
)
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Constant, apply, look_up, minus
from safetyspec.models.rows import Rows
from safetyspec.models.table import Table

ODD = 'it\'s "odd"; -- `x`'
X, Y, G, K, Z = map(Column, ["x", "y", "g", "k", ODD])
N = 240


def synthetic():
    random = np.random.default_rng(3)
    y = random.integers(0, 2, N)
    return pd.DataFrame(
        {
            "x": np.round(random.normal(y, 1), 1),
            "y": y,
            "g": random.choice(["a", "b", "c"], N),
            "k": random.integers(0, 4, N),
            ODD: np.round(1e6 + random.exponential(1, N), 4),
            "n": random.integers(0, 5, N),
            "w": np.round(random.uniform(0.1, 3, N), 3),
        }
    )


FRAME = synthetic()
WORDS = list(FRAME.columns)


def table(frame, count=None, weight=None):
    columns = {name: frame[name].to_numpy(float) for name in frame.columns if name != "g"}
    columns["g"] = frame["g"].map({"a": 0, "b": 1, "c": 2}).to_numpy(float)
    counts = columns[count] if count else np.ones(len(frame))
    return Table(Rows(columns, Number.exact(counts) * (columns[weight] if weight else 1), counts))


def questions():
    loss = apply("if", Y, apply("*", X, 0.3), look_up(G, [0.1, 0.2, 0.7]))
    yield "joint", [Y, apply(">=", X, 0.5), apply("bins", Z, 1e6 + 0.5, 1e6 + 2)]
    yield "joint", [apply("+", apply("*", X, 3), 0.1)]
    yield "expect", [X, Z, loss, Constant(2.0)]
    yield "comoments", [(X, X), (X, Z), (Z, Z), (loss, loss, loss)]
    yield "extent", loss
    for level in (0, 0.25, 0.9):
        yield "quantile", X, Number.of(level)
        yield "tail_mean", loss, Number.of(level)
    yield "quantile", Z, Number.of(1)
    yield "placements", X, Y
    share = apply("/", apply("*", POSITIVES, NEGATIVES_ABOVE), ALL_POSITIVES)
    yield "rank_sums", X, Y, [RankSum(share), RankSum(share, maximum=True)]
    yield "placements", apply("+", X, apply("*", K, 0.1)), Y


CONDITIONS = [
    Condition(),
    Condition().given(apply("<", K, 3), apply(">", X, -1)),
    *(Condition().within([G, apply(">", X, 0)], [g, 1]) for g in (0, 2)),
]


def assert_same(found, expected):
    if isinstance(expected, Joint):
        np.testing.assert_allclose(found.keys, expected.keys, atol=1e-12)
        np.testing.assert_array_equal(found.counts, expected.counts)
        assert_same(found.p, expected.p)
    elif isinstance(expected, Placements):
        assert_same(found.mean, expected.mean)
        assert_same(found.widest_gap, expected.widest_gap)
        np.testing.assert_allclose(found.spreads, expected.spreads, rtol=1e-9, atol=1e-13)
    else:
        with np.errstate(invalid="ignore"):
            close = np.abs(found.value - expected.value) <= found.error + expected.error
        assert np.all(close | (found.value == expected.value)), (found, expected)
        assert np.all(found.error <= 20 * expected.error + 1e-14 * np.abs(found.value)), (found, expected)


def note(opened, asked):
    model = opened.distribution.model(lambda term: term)
    for (question, *arguments), given in asked:
        with suppress(Pending, Undefined):
            getattr(model, question)(*arguments, given)
    opened.distribution.fetch()


def compare(opened, oracle, conditions=CONDITIONS):
    asked = [(question, given) for question in questions() for given in conditions]
    note(opened, asked)
    for (question, *arguments), given in asked:
        assert_same(
            opened.ask(question, *arguments, given=given), getattr(oracle, question)(*arguments, given)
        )
    for given in conditions:
        assert opened.ask("size", given=given).rows == oracle.size(given).rows


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    "keys", [{}, {"count": "n"}, {"weight": "w"}, {"count": "n", "weight": "w"}], ids=str
)
def test_every_question_equals_the_table(load, keys):
    opened = load(FRAME.to_csv(index=False), WORDS, **keys)
    compare(opened, table(FRAME, **keys))
    n, w = FRAME["n"] if "count" in keys else np.ones(N), FRAME["w"] if "weight" in keys else np.ones(N)
    assert opened.ask("size").effective == pytest.approx((n @ w) ** 2 / (n @ w**2))


WRITERS = {
    "rows.parquet": lambda path: FRAME.astype({"x": "float32"}).to_parquet(path),
    "rows.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "rows.json": lambda path: FRAME.to_json(path, orient="records"),
    "rows.tsv.bz2": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "europe.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", encoding="utf-16"),
    "rows.xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1, index=False),
}


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("name", WRITERS)
def test_every_format(load, tmp_path, name):
    WRITERS[name](tmp_path / name)
    compare(load([name], WORDS), table(FRAME), CONDITIONS[2:3])


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas, pa.Table.from_pandas])
def test_every_kind_of_frame_is_read_and_left_alone(load, convert):
    frame = convert(FRAME)
    compare(load(frame, WORDS), table(FRAME), CONDITIONS[2:3])
    assert frame.equals(convert(FRAME))


@pytest.mark.usefixtures("any_size")
def test_missing_cells_are_dropped_by_what_a_statistic_reads(load):
    gappy = FRAME.mask(np.random.default_rng(1).random(FRAME.shape) < 0.05)
    opened = load(gappy.to_csv(index=False), WORDS, missing="drop", weight="w")
    reads = (X, Y, G, K, Z)
    conditions = [Condition(each.events, each.group, reads) for each in CONDITIONS]
    compare(opened, table(gappy.drop(columns="n").dropna(), weight="w"), conditions)
    given = Condition(reads=(X,)).within([G], [0])
    might = gappy[(gappy["g"] == "a") | gappy["g"].isna()]
    kept = len(might.dropna(subset=["x", "g", "w"]))
    size = opened.ask("size", given=given)
    assert (size.rows, size.dropped, size.ungrouped) == (kept, len(might) - kept, gappy["g"].isna().sum())


@pytest.mark.usefixtures("any_size")
def test_auc_equals_scikit_learn(load):
    found = load(FRAME.to_csv(), WORDS, weight="w").ask("placements", X, Y)
    assert float(found.mean) == pytest.approx(roc_auc_score(FRAME["y"], FRAME["x"], sample_weight=FRAME["w"]))


@pytest.mark.usefixtures("any_size")
def test_computed_scores_that_only_rounding_parts_are_tied(load):
    frame = pd.DataFrame({"x": [0.3, 0.1, *np.linspace(0.01, 0.2, 60)], "z": [0, 0.2, *[0] * 60]})
    opened = load(frame.assign(y=[0, 1, *[0] * 60]), "x y z")
    score = apply("+", X, opened.variables["z"].number)
    assert float(opened.ask("placements", score, Y).mean) == pytest.approx(60.5 / 61)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(("score", "wins"), [(X, 60), (minus(1, X), 1)], ids=["stored", "complement"])
def test_stored_scores_that_differ_in_their_last_digit_are_not_tied(load, score, wins):
    frame = pd.DataFrame({"x": [1, 1 - 2**-53, *np.linspace(0.01, 0.2, 60)], "y": [0, 1, *[0] * 60]})
    assert float(load(frame, "x y").ask("placements", score, Y).mean) == pytest.approx(wins / 61)


@pytest.mark.usefixtures("any_size")
def test_a_comparison_of_numbers_without_digits_is_undefined(load):
    opened, blurred = load(FRAME.to_csv(), WORDS), minus(apply("+", X, 1e17), 1e17)
    for relation in (">=", "<="):
        with pytest.raises(Undefined, match="undefined"):
            opened.ask("expect", [apply(relation, blurred, 3)])


@pytest.mark.usefixtures("large")
def test_no_join_becomes_a_cross_product(load, queries):
    """One would make the cost grow with the square of the groups."""
    opened, given = load(FRAME.to_csv(), WORDS), Condition().within([G], [0])
    for question, *arguments in [
        ("quantile", X, Number.of(0.5)),
        ("placements", X, Y),
        ("comoments", [(X, X)]),
    ]:
        opened.ask(question, *arguments, given=given)
    connection = opened.distribution.dataset.engine.connection
    for query in queries:
        ((_, plan),) = connection.execute(f"EXPLAIN (FORMAT json) {query}").fetchall()
        assert "CROSS_PRODUCT" not in plan
        assert "NESTED_LOOP" not in plan


@pytest.mark.usefixtures("any_size")
def test_an_undefined_row_is_never_skipped_and_infinity_is_a_value(load):
    opened = load(FRAME.to_csv(), WORDS)
    for question, *rest in [("extent",), ("quantile", Number.of(0.5)), ("placements", Y)]:
        with pytest.raises(Undefined, match="undefined"):
            opened.ask(question, apply("ln", X), *rest)
    with pytest.raises(Undefined, match="undefined"):
        opened.ask("expect", [X], given=Condition().given(apply(">", apply("sqrt", X), 1)))
    with pytest.raises(Undefined, match="no row"):
        opened.ask("quantile", X, Number.of(0.5), given=Condition().given(apply(">", X, 99)))
    with pytest.raises(Undefined, match="one class"):
        opened.ask("placements", X, Y, given=Condition().given(Y))
    surprise = apply("neg", apply("ln", apply("abs", X)))
    assert opened.ask("expect", [surprise]).value == [np.inf]
    assert opened.ask("tail_mean", surprise, Number.of(0.5)).value == np.inf
    assert np.isfinite(opened.ask("tail_mean", apply("neg", surprise), Number.of(0.5)).value)


@pytest.mark.usefixtures("any_size")
def test_an_interval_is_refused(load):
    with pytest.raises(Fault, match="interval"):
        load(FRAME.to_csv(), WORDS).ask("joint", [apply(">", X, Constant.of(Number.unknown(0, 1, 0, 1)))])


@pytest.mark.usefixtures("large")
def test_columns_with_few_values_cost_no_scan_after_the_first(load, queries):
    opened = load(FRAME.drop(columns="n").to_csv(), "x y g k")
    assert len(queries) == 2  # the first rows, and the scan
    opened.ask("joint", [Y, K], given=Condition().within([G], [1]))
    opened.ask("quantile", K, Number.of(0.5))
    assert len(queries) == 2


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize(("cutoff", "scans"), [(0.5, 0), (-0.7, 0), (99, 0), (0.333, 1), (0.3, 1)])
def test_the_first_scan_settles_a_round_cutoff(load, queries, cutoff, scans):
    frame = FRAME.assign(x=np.append(FRAME["x"][:-3], [0.332, 0.334, 0.1 + 0.2]))
    opened = load(frame.drop(columns="n").to_csv(), "x y", cut="x")
    queries.clear()
    terms = [Y, *(apply(relation, X, cutoff) for relation in (">", ">=", "=")), apply("bins", X, 0, cutoff)]
    assert_same(opened.ask("joint", terms), table(frame).joint(terms, Condition()))
    assert len(queries) == scans


@pytest.mark.usefixtures("large")
def test_scans_do_not_grow_with_questions_worlds_or_groups(load, queries):
    opened = load(FRAME.to_csv(), WORDS)
    cutoffs = [("joint", [Y, apply(">=", X, cutoff / 20)]) for cutoff in range(40)]
    queries.clear()
    note(opened, [(question, Condition().within([G, K], [0, 0])) for question in [*questions(), *cutoffs]])
    for group in [(1, 1), (2, 3)]:
        given = Condition().within([G, K], group)
        for question, *arguments in [*questions(), *cutoffs]:
            opened.ask(question, *arguments, given=given)
        opened.ask("size", given=given)
    assert len(queries) == 3  # sums, tails and ranks


@pytest.mark.usefixtures("large")
def test_a_deep_term_with_shared_parts(load):
    term = X
    for _ in range(12):
        term = apply("abs", minus(apply("max", term, apply("neg", term)), 0.25))

    given = Condition().given(apply(">", term, 0.1))
    chain = X
    for _ in range(150):
        chain = apply("+", chain, 0.1)
    found = load(FRAME.to_csv(), WORDS).ask("expect", [chain], given=given)
    assert_same(found, table(FRAME).expect([chain], given))
