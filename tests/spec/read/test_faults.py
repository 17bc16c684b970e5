import random

import pytest
import yaml

from safetyspec.spec.read.top import SPEC
from tests.spec.read.examples import EVERY_KEY, LISTS, MISSHAPEN, UNSOUND, reading


@pytest.mark.parametrize("bad", MISSHAPEN + UNSOUND, ids=lambda bad: bad.marked)
def test_a_bad_spec_gives_exactly_its_faults(bad):
    _, found = reading(bad.text)
    assert [(each.code, each.span.line, each.span.column) for each in found] == bad.faults
    assert bad.says in " ".join(f"{each.message} {each.hint}" for each in found)


def test_sound_declarations_outlive_faulty_ones():
    draft, found = reading(
        "values: {good: 1, bad: 1 +, twice: 1}\n"
        "harms: {twice: {when: a, cost: 1}}\n"
        "distributions: {d: {pmf: {a: 1}}, e: {pmf: {a: 1}, colour: red}}\n"
        "requirements: {bad: a > 1, worse: a >}"
    )
    assert len(found) == 4
    assert [each.name for each in (*draft.values, *draft.harms, *draft.distributions)] == ["good", "d"]
    assert [each.name for each in draft.requirements] == ["bad"]
    assert draft.broken == {"bad": "values", "twice": "values", "e": "distributions"}


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("pmfs: {}", "distributions"),
        ("data: x.csv", "distributions"),
        ("values: [1]", "values"),
        ("harms: [{when: a, cost: 1}]", "harms"),
    ],
)
def test_names_that_could_not_be_read_are_marked(text, section):
    assert reading(f"{text}\nrequirements: [1 < 2]")[0].broken == {"*": section}


def places(tree):
    """Every (container, key or index) in a tree of dicts and lists."""
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def loaded(text):
    return yaml.load(text, yaml.CBaseLoader)


@pytest.mark.parametrize("seed", range(4))
def test_a_mutated_spec_gives_located_faults_and_loses_nothing_in_silence(seed):
    choose = random.Random(seed).choice
    for _ in range(100):
        tree = loaded(choose([EVERY_KEY, EVERY_KEY, LISTS]))
        for _ in range(choose([1, 2, 4])):
            (parent, key), (donor, other) = (
                choose(list(places(tree))),
                choose(list(places(loaded(EVERY_KEY)))),
            )
            if isinstance(parent, dict) and choose([True, False]):
                parent[choose([str(other), "", *SPEC.keys])] = parent.pop(key)
            else:
                parent[key] = choose(
                    [donor[other], donor, "", [], {}, [parent[key]], {"x": parent[key]}, "("]
                )
        draft, found = reading(
            yaml.dump(tree, Dumper=yaml.CSafeDumper, default_flow_style=choose([None, False]))
        )
        assert all(each.span for each in found)
        if not found:
            assert not draft.broken
            for section in ("values", "possibilities", "distributions", "harms", "requirements"):
                assert len(getattr(draft, section)) == len(tree.get(section, ()))
