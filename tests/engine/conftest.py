"""Checks rows through the public API, by each way that rows can come in."""

import json

import pandas as pd
import pytest

import safetyspec
from tests.models.data.conftest import large, queries  # noqa: F401 - fixtures


@pytest.fixture
def way():
    return "small"


@pytest.fixture
def judged(tmp_path, way, request):
    """Give the results of some requirements on a CSV file or frame, from a count for each distinct line."""
    if way == "large":
        request.getfixturevalue("large")

    def judge(header, lines, *requirements, harms=None, **keys):
        path, spec = tmp_path / "rows.csv", tmp_path / "spec.yaml"
        path.write_text(header + "\n" + "".join(f"{line}\n" * count for line, count in lines.items()))
        written = {"distributions": {"d": {"data": path.name, **keys}}, "requirements": requirements}
        spec.write_text(json.dumps(written | ({"harms": harms} if harms else {})))
        return safetyspec.check(spec, data={"d": pd.read_csv(path)} if way == "frame" else None).results

    return judge
