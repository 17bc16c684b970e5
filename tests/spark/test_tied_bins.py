"""`bins = n` on Spark, for a column that is mostly ties."""

import pytest

import safetyspec
from tests.models.data.test_tied_bins import SPEC, TAIL, claims, expected

pytestmark = pytest.mark.spark


def test_the_untied_values_are_cut_at_their_own_quantiles(classic, large, tmp_path):
    (tmp_path / "spec.yaml").write_text(SPEC)
    claims(TAIL).to_parquet(tmp_path / "dev.parquet")
    data = {"dev": classic.read.parquet(str(tmp_path / "dev.parquet")), "live": claims(3 * TAIL)}
    report = safetyspec.check(tmp_path / "spec.yaml", data=data)
    assert [result.value for result in report.results] == pytest.approx(expected(3 * TAIL))
