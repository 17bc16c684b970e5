"""What a declaration gives a statistic: `mae` in every command, and keyword options."""

import numpy as np
import pytest
import yaml
from sklearn.metrics import mean_absolute_error

from safetyspec.cli.endings import run
from safetyspec.cli.signals import Stop
from safetyspec.core.number import Number
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import Option, Statistic
from tests.support import check, errors, results, values

random = np.random.default_rng(13)
PRICE = random.uniform(0, 100, 400)
GUESS = np.clip(PRICE + random.normal(0, 5, 400), 0, 100)
DECLARED = {name: {"between": [0, 100]} for name in ("price", "guess")}


@pytest.fixture
def sales(tmp_path):
    """Make a spec over synthetic prices, with some keys of its distribution replaced."""
    path = tmp_path / "sales.csv"
    np.savetxt(path, np.column_stack([PRICE, GUESS]), "%.17g", ",", header="price,guess", comments="")
    rows = {"data": str(path), "label": "price", "prediction": "guess", "variables": DECLARED}
    return lambda **keys: {"distributions": {"sales": rows | keys}}


@pytest.fixture
def printed(tmp_path, capsys):
    def command(name, *specs):
        paths = [tmp_path / f"{index}.yaml" for index in range(len(specs))]
        for path, spec in zip(paths, specs, strict=True):
            path.write_text(yaml.safe_dump(spec))
        run([name, *map(str, paths)], Stop())
        return "".join(capsys.readouterr())

    return command


def test_mae_of_continuous_columns_equals_scikit_learn(sales):
    expected = [mean_absolute_error(PRICE, each) for each in (GUESS, np.full(400, 50))]
    assert values(sales(), "mae", "mae(prediction = 50)") == pytest.approx(expected)


def test_the_bound_on_mae_is_a_quantile_of_the_bayesian_bootstrap_with_a_worst_row(sales):
    padded = np.append(abs(GUESS - PRICE), 100)
    bound = np.quantile(np.random.default_rng(0).dirichlet(np.ones(401), 10_000) @ padded, 0.95)
    claims = ({"require": f"mae <= {bound + margin:.3f}", "confidence": "95%"} for margin in (0.05, -0.05))
    assert [each.verdict for each in results(sales(), *claims)] == ["pass", "inconclusive"]


def test_mae_has_no_upper_bound_without_declared_ranges(sales):
    (result,) = results(sales(variables=["price", "guess"]), {"require": "mae <= 50", "confidence": "95%"})
    assert result.verdict == "inconclusive"


def test_mae_refuses_classes_that_are_words():
    pets = {
        "variables": ["label", "prediction"],
        "counts": {"cat": {"cat": 3, "dog": 1}, "dog": {"cat": 1, "dog": 2}},
    }
    report = check({"distributions": {"pets": pets}, "requirements": ["mae <= 0.5"]})
    assert [each.code for each in errors(report)] == ["not-a-number"]


def test_a_declared_name_wins_over_mae(sales):
    assert values(sales() | {"values": {"mae": 7}}, "mae + count") == [407]
    assert values(sales() | {"metrics": {"mae": "E(price)"}}, "mae") == pytest.approx([PRICE.mean()])
    assert values(sales(define={"mae": "price"}), "E(mae)") == pytest.approx([PRICE.mean()])


@pytest.mark.parametrize(("limit", "is_vacuous"), [(100, True), (99, False)])
def test_lint_knows_the_range_of_mae(sales, printed, limit, is_vacuous):
    assert ("vacuous-bound" in printed("lint", sales() | {"requirements": [f"mae <= {limit}"]})) == is_vacuous


@pytest.mark.parametrize(
    ("claim", "keys", "effect"),
    [
        pytest.param("mae <= 6", {}, "WEAKER", id="higher limit"),
        pytest.param("mae <= 4", {}, "STRONGER", id="lower limit"),
        pytest.param("mae(prediction = guess + 1) <= 5", {}, "UNCLEAR", id="another argument"),
        pytest.param("mae <= 5", {"prediction": "price"}, "UNCLEAR", id="another role"),
    ],
)
def test_diff_judges_mae(sales, printed, claim, keys, effect):
    old, new = sales() | {"requirements": {"a": "mae <= 5"}}, sales(**keys) | {"requirements": {"a": claim}}
    assert effect in printed("diff", old, new)


@pytest.fixture
def echo(monkeypatch):
    """Register `echo`, whose value shows the options that it was handed."""
    options = (
        Option("k", int, (1, 9), 2),
        Option("top", float, (0, 1), 0),
        Option("average", ("macro", "micro")),
    )

    def function(view, k, top, average):
        return Number.of(k + top + {None: 0, "macro": 10, "micro": 20}[average])

    monkeypatch.setitem(STATISTICS, "echo", Statistic("echo", options, function))
    return {"distributions": {"coin": {"pmf": {"heads": 0.5, "tails": 0.5}}}}


def test_options_reach_the_function(echo):
    assert values(echo, "echo", "echo(top = 25%, k = 3)", "echo(average = micro)") == [2, 3.25, 22]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("k = 1.5", "k is a whole number from 1 to 9"),
        ("top = 10", "top is a number from 0 to 1"),
        ("average = mean", "average is macro or micro"),
    ],
)
def test_a_bad_option_is_refused(echo, argument, message):
    report = check(echo | {"requirements": [f"echo({argument}) <= 1"]})
    assert [each.message for each in errors(report)] == [message]
