"""Spark reads codes, missing marks and timestamps as pandas does."""

import pandas as pd
import pytest

import safetyspec

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("large")]


def test_cells(classic, tmp_path, write_spec):
    a = pd.date_range("1969-12-30 00:00:00.25", periods=60, freq="5h", tz="Asia/Tokyo", unit="us")
    b = a[::-1].tz_convert("America/Adak")
    columns = {"a": a, "b": b.as_unit("ns"), "text": b.astype(str), "naive": a.tz_localize(None)}
    columns |= {"clock": b.tz_convert("Asia/Tokyo").strftime("%d %b %Y %I:%M:%S.%f %p")}
    columns |= {"clause": ["1.1", "1.10", "\\N"] * 20, "verdict": ["unsafe", "unsafe\u200b", "safe"] * 20}
    pd.DataFrame(columns).to_parquet(tmp_path / "rows.parquet")
    expected = {
        "a = 1970-01-01": (a.strftime("%F") == "1970-01-01").sum(),
        "b <= 1970-01-01": (b.strftime("%F") <= "1970-01-01").sum(),
        "naive <= 1969-12-31": (a.year == 1969).sum(),
        "a < b": (a < b).sum(),
        "text = b": 60,
        "naive > clock": (a > b).sum(),
        "clause = 1.10": 20,
        "verdict = unsafe": 40,
    }
    spec = write_spec("{data: rows.parquet, missing: drop}", *(f"count({each}) >= 1" for each in expected))
    assert [each.value for each in safetyspec.check(spec, engine="spark").results] == list(expected.values())
