"""Bounds on operating points, against binomial ranks and Clopper-Pearson on the sorted rows."""

import numpy as np
import pytest
from scipy import stats

from tests.support import results

random = np.random.default_rng(5)
SCORE = np.arange(150, 0, -1)
LABEL = random.random(150) < SCORE / 160


def interval(statistic, score=SCORE, label=LABEL):
    rows, counts = np.unique(np.column_stack([label, score]), axis=0, return_counts=True)
    sample = {
        "variables": {"label": [0, 1], "score": sorted(set(score.tolist()))},
        "counts": np.column_stack([rows, counts]).tolist(),
        "confidence": "95%",
    }
    return results({"distributions": {"d": sample}}, f"{statistic} >= 0.01")[0].interval


def exact(events, alpha=0.05):
    return np.array(stats.binomtest(int(events.sum()), len(events)).proportion_ci(1 - 2 * alpha))


def ranks(level, rows, alpha=0.05):
    """Return the ranks, from 1, of the rows between which the population's quantile lies."""
    return int(stats.binom.ppf(alpha, rows, level)), int(stats.binom.isf(alpha, rows, level)) + 1


def in_squares(events_at, level, rows):
    events = events_at(round(level * rows))
    shares = [events.mean(), *(events_at(rank).mean() for rank in ranks(level, rows))]
    moved = np.array([min(shares), max(shares)])
    return events.mean() + np.array([-1, 1]) * np.hypot(exact(events) - events.mean(), moved - events.mean())


def found_in_top(rank):
    return np.flatnonzero(LABEL) < rank


@pytest.mark.parametrize(
    ("statistic", "events_at", "factor"),
    [
        ("recall(top = 40%)", found_in_top, 1),
        ("lift(top = 40%)", found_in_top, 1 / 0.4),
        ("precision(top = 40%)", lambda rank: LABEL[:rank], 1),
    ],
    ids=["recall", "lift", "precision"],
)
def test_a_top_share_adds_the_move_of_its_cutoff_in_squares(statistic, events_at, factor):
    assert interval(statistic) == pytest.approx(factor * in_squares(events_at, 0.4, 150))


@pytest.mark.parametrize(
    ("statistic", "label", "score"),
    [("recall(specificity = {})", LABEL, SCORE), ("specificity(recall = {})", ~LABEL, -SCORE)],
    ids=["recall", "specificity"],
)
def test_a_rate_at_the_other_class_s_rate_adds_the_move_of_its_cutoff(statistic, label, score):
    others = np.sort(score[~label])
    level = 50 / len(others)
    expected = in_squares(lambda rank: score[label] > others[rank - 1], level, len(others))
    assert interval(statistic.format(level)) == pytest.approx(expected)


@pytest.mark.parametrize("level", [0.73, 0.62], ids=["the lax cutoff moves", "the strict one moves"])
def test_with_coarse_scores_the_cutoff_and_the_rate_each_take_half_the_risk(level):
    score, label = np.repeat(SCORE // 15, 3), np.repeat(LABEL, 3)
    lax, strict = np.sort(score[~label])[np.array(ranks(level, (~label).sum(), 0.025)) - 1]
    expected = exact(score[label] > strict, 0.025)[0], exact(score[label] > lax, 0.025)[1]
    assert interval(f"recall(specificity = {level})", score, label) == pytest.approx(expected)


@pytest.mark.parametrize(("step", "alpha"), [(1, 0.05), (30, 0.025)], ids=["fine", "coarse"])
def test_precision_at_a_recall_takes_the_widest_bounds_of_any_likely_cutoff(step, alpha):
    score = SCORE // step
    highest, lowest = score[LABEL][np.array(ranks(0.7, LABEL.sum(), alpha)) - 1]
    ends = [exact(LABEL[score >= cutoff], alpha) for cutoff in range(lowest, highest + 1)]
    assert interval("precision(recall = 70%)", score) == pytest.approx((np.min(ends), np.max(ends)))


def test_precision_has_no_bound_where_the_cutoff_may_lie_above_every_row():
    assert ranks(0.01, LABEL.sum())[0] == 0
    assert interval("precision(recall = 1%)") == (0, 1)


def test_precision_is_bounded_where_the_cutoff_may_lie_at_the_first_positive():
    first, last = ranks(0.05, LABEL.sum())
    assert first == 1
    places = np.flatnonzero(LABEL) + 1
    ends = [exact(LABEL[:rows]) for rows in range(places[0], places[last - 1] + 1)]
    assert interval("precision(recall = 5%)") == pytest.approx((np.min(ends), np.max(ends)))


def test_a_top_share_whose_cutoff_may_lie_below_every_row_takes_in_no_more_than_all():
    assert ranks(0.98, 100)[1] == 101
    expected = in_squares(lambda rank: LABEL[:100][:rank], 0.98, 100)
    assert interval("precision(top = 98%)", SCORE[:100], LABEL[:100]) == pytest.approx(expected)


def coarseness(score, cutoffs):
    """Square the largest tie of positives, less one, in units of 1.5 standard errors of the hits."""
    hits = np.array([(score[LABEL] >= cutoff).sum() for cutoff in cutoffs])
    error = stats.binom.std(LABEL.sum(), hits.mean() / LABEL.sum())
    share = (np.abs(np.diff(hits)).max() - 1) / (1.5 * error)
    assert 0 < share < 1
    return share**2


def test_with_small_ties_a_rate_lies_between_its_fine_and_its_coarse_bounds():
    score = SCORE // 4
    others = np.sort(score[~LABEL])

    def found(rank):
        return score[LABEL] > others[rank - 1]

    lax, strict = ranks(50 / len(others), len(others), 0.025)
    coarse = np.array([exact(found(strict), 0.025)[0], exact(found(lax), 0.025)[1]])
    fine = in_squares(found, 50 / len(others), len(others))
    weight = coarseness(score, range(others[lax - 1], others[strict - 1] + 3))
    expected = weight * coarse + (1 - weight) * fine
    assert interval(f"recall(specificity = {50 / len(others)})", score) == pytest.approx(expected)


@pytest.mark.parametrize("level", [0.6, 0.7])
def test_with_small_ties_precision_at_a_recall_gives_up_part_of_its_risk(level):
    score = SCORE // 4

    def cutoffs(alpha, beyond=0):
        highest, lowest = score[LABEL][np.array(ranks(level, LABEL.sum(), alpha)) - 1]
        return range(lowest - beyond, highest + beyond + 1)

    alpha = 0.05 / (1 + coarseness(score, cutoffs(0.025, beyond=1)))
    ends = [exact(LABEL[score >= cutoff], alpha) for cutoff in cutoffs(alpha)]
    assert interval(f"precision(recall = {level})", score) == pytest.approx((np.min(ends), np.max(ends)))
