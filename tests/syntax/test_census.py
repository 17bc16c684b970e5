import json

import pytest
import yaml

from safetyspec.syntax.census import surely_more_than

TABLE = {
    "name": "it's a, b - c",
    "rows": [["a, b: [", 1, -2], [], {"k": "#, :", "l": {}}],
    "note": "a:\n- b\n",
}
WHOLLY_COUNTED = [
    yaml.dump(TABLE, default_flow_style=True),
    json.dumps(TABLE),
    json.dumps(TABLE, indent=2),
    json.dumps(TABLE, separators=(",", ":")),
    "a:\n  - [b, c, ]\n  - 12:30\n  - {d: e}\nf:\n",
    "- a, b, c # d: [e, f]\n- 'it''s: [a, b]'\n- \"a\\\": [b,\n  - c]\"\n",
    "a: |\n  - b: [c, d]\n\n  - e: f\ng: >- # h\n\n  i: j\nk: x > 1\n",
]


def nodes_below_the_root(text):
    return sum(isinstance(event, yaml.NodeEvent) for event in yaml.parse(text, yaml.BaseLoader)) - 1


@pytest.mark.parametrize(
    "text", [*WHOLLY_COUNTED, yaml.dump(TABLE), "- &a [b, c]\n- *a\n- - d: e\n", "? a\n: b"]
)
def test_no_more_nodes_are_counted_than_the_parser_finds(text):
    assert not surely_more_than(nodes_below_the_root(text), text)


@pytest.mark.parametrize("text", WHOLLY_COUNTED)
def test_the_usual_forms_are_counted_in_full(text):
    assert surely_more_than(nodes_below_the_root(text) - 1, text)
