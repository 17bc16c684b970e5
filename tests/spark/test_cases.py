"""Tallies and totals are refused on Spark as they are in files."""

import pytest

import safetyspec

pytestmark = pytest.mark.spark

SITES = "SELECT * FROM VALUES ('north', 60), ('south', 40){} AS t(site, n)"


@pytest.mark.parametrize(
    ("more", "keys", "code"), [("", "", "tallies"), (", ('Total', 100)", ", count: n", "total-row")]
)
def test_rows_that_are_no_cases(spark, write_spec, more, keys, code):
    spec = write_spec(f"{{data: rows.csv{keys}}}", "count >= 150")
    with pytest.raises(safetyspec.SpecError) as raised:
        safetyspec.check(spec, data={"d": spark.sql(SITES.format(more))})
    assert [found.code for found in raised.value.diagnostics] == [code]
