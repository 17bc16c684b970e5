import re
from pathlib import Path

import pytest

from tests.support import check

PAGE = Path(__file__).parents[3] / "docs" / "networks.md"


@pytest.mark.parametrize(
    "example", re.findall(r"```yaml\n(.*?)```", PAGE.read_text("utf-8"), re.S), ids=lambda _: ""
)
def test_each_example_passes(example):
    assert check(example).verdict == "pass"
