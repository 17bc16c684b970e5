"""Sums over cumulative class weights, from a table, the cube and SQL, against scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_curve

from safetyspec.core import model
from safetyspec.core.joint import Undefined
from safetyspec.core.model import Condition, RankSum
from safetyspec.core.terms import apply
from tests.models.data.test_questions import FRAME, WORDS, G, X, Y, note, table

HITS = apply("+", model.POSITIVES_ABOVE, model.POSITIVES)
ALARMS = apply("+", model.NEGATIVES_ABOVE, model.NEGATIVES)
RECALL_STEP = apply("/", model.POSITIVES, model.ALL_POSITIVES)
SPECIFIC = apply("<=", apply("/", ALARMS, model.ALL_NEGATIVES), 0.2)
SUMS = [
    RankSum(apply("*", RECALL_STEP, apply("/", HITS, apply("+", HITS, ALARMS)))),
    RankSum(apply("*", RECALL_STEP, SPECIFIC)),
    RankSum(apply("if", SPECIFIC, apply("neg", model.SCORE), -np.inf), maximum=True),
]
IN_B = Condition().within([G], [1])


def from_scikit_learn(weight):
    """Give the average precision of group b, its recall at 80% specificity, and minus that cutoff."""
    rows = FRAME[FRAME["g"] == "b"]
    weights = rows[weight] if weight else None
    alarms, recall, cutoffs = roc_curve(rows["y"], rows["x"], sample_weight=weights, drop_intermediate=False)
    precision = average_precision_score(rows["y"], rows["x"], sample_weight=weights)
    return pytest.approx([precision, recall[alarms <= 0.2].max(), -cutoffs[alarms <= 0.2].min()], rel=1e-12)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("keys", [{}, {"weight": "w"}], ids=["plain", "weighted"])
def test_rank_sums_equal_scikit_learn(load, keys):
    expected = from_scikit_learn(keys.get("weight"))
    assert table(FRAME, **keys).rank_sums(X, Y, SUMS, IN_B).value.tolist() == expected
    found = load(FRAME.to_csv(), WORDS, **keys).ask("rank_sums", X, Y, SUMS, given=IN_B)
    assert found.value.tolist() == expected
    assert np.all(found.error < 1e-12)


@pytest.mark.usefixtures("any_size")
def test_a_term_that_is_undefined_at_one_score_is_undefined(load):
    ratio = RankSum(apply("/", model.POSITIVES_ABOVE, model.NEGATIVES_ABOVE))
    with pytest.raises(Undefined, match="undefined"):
        load(FRAME.to_csv(), WORDS).ask("rank_sums", X, Y, [ratio])


@pytest.mark.usefixtures("large")
def test_rank_sums_share_the_scan_of_the_placements(load, queries):
    opened = load(FRAME.to_csv(), WORDS)
    note(opened, [(("placements", X, Y), IN_B), (("rank_sums", X, Y, SUMS), IN_B)])
    assert sum("placed" in query for query in queries) == 1
