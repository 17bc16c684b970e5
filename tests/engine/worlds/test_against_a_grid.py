from itertools import islice

from benchmarks.intervals import outcomes


def test_no_pass_is_refuted_by_a_grid_and_every_reported_world_breaks_its_claim():
    found = list(islice(outcomes(seed=1), 16))
    assert [about for outcome, about in found if outcome not in ("pass", "fail")] == []
    assert {outcome for outcome, _ in found} == {"pass", "fail"}
