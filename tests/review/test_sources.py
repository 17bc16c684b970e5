"""What `diff` makes of edits to `join` and to a table of a database."""

import pytest

SPEC = """\
distributions:
  holdout:
    data: {database: runs, table: scores}
    join:
      truth: {data: labels.csv, on: [id, day]}
      old: {data: last.csv, on: id}
    label: truth.sick
requirements:
  - auc - auc(score = old.score) >= -0.01
"""
EDITS = {
    "the key's order": ("[id, day]", "{day: day, id: id}", set()),
    "the default spelt out": ("on: id", "on: id, unmatched: error", set()),
    "skipped cases allowed": ("on: id", "on: id, unmatched: lookup", {"unclear"}),
    "another key": ("on: id", "on: day", {"unclear"}),
    "another layout": ("on: id", "on: id, skip: 3", {"unclear"}),
    "newer labels": ("labels.csv", "newer.csv", {"evidence"}),
    "another table": ("table: scores", "table: newer", {"evidence"}),
    "another database": ("database: runs", "database: staging", {"evidence"}),
    "a model as its own baseline": ("last.csv", "{database: runs, table: scores}", {"evidence", "unclear"}),
}


@pytest.mark.parametrize(("before", "after", "effects"), EDITS.values(), ids=EDITS)
def test_the_effect_of_an_edit(write, report, before, after, effects):
    _, found = report("diff", write("old.yaml", SPEC), write("new.yaml", SPEC.replace(before, after)))
    assert found["diagnostics"] == []
    assert {change["effect"] for change in found["changes"]} == effects
