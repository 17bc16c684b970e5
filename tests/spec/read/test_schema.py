import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from safetyspec.core.diagnostics import Log
from safetyspec.spec.read import (
    distributions,
    harms,
    networks,
    possibilities,
    requirements,
    top,
    values,
)
from safetyspec.spec.schema import spec_schema
from safetyspec.spec.sources import catalog
from safetyspec.syntax.document import load
from tests.spec.read.examples import EVERY_KEY, LISTS, MISSHAPEN, reading

VALIDATOR = Draft7Validator(spec_schema())
GOOD = {"every key": EVERY_KEY, "lists": LISTS} | {
    path.name: path.read_text("utf-8")
    for path in sorted((Path(__file__).parents[3] / "specs").rglob("*.yaml"))
    if "\ninclude:" not in path.read_text("utf-8")  # it needs its policy beside it
}
FORMS = [
    top.SPEC,
    values.VALUE_FILE,
    possibilities.POSSIBILITY,
    distributions.DISTRIBUTION,
    distributions.RANGE,
    networks.NODE,
    catalog.CATALOG,
    harms.LISTED_HARM,
    requirements.LISTED_REQUIREMENT,
    requirements.WAIVER,
]


def as_an_editor_sees(text):
    """With numbers and booleans typed, and keys and dates as text."""
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


def test_the_schema_is_valid_json_schema():
    Draft7Validator.check_schema(json.loads(json.dumps(spec_schema())))


@pytest.mark.parametrize("name", GOOD)
def test_both_accept_a_good_spec(name):
    assert reading(GOOD[name])[1] == ()
    VALIDATOR.validate(as_an_editor_sees(GOOD[name]))


@pytest.mark.parametrize("bad", MISSHAPEN, ids=lambda bad: bad.marked)
def test_the_schema_refuses_a_misshapen_spec(bad):
    assert not VALIDATOR.is_valid(as_an_editor_sees(bad.text))


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.noun)
def test_the_examples_in_hints_are_sound(form):
    for name, key in form.keys.items():
        ((_, example),) = load(form.show(name).encode(), "hint", Log()).entries
        assert not getattr(key.read(example), "faults", None)
