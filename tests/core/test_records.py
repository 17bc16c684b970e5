import dataclasses
from dataclasses import KW_ONLY, field, replace
from functools import cached_property

import pytest

from safetyspec.core.records import record


def defined_with(decorate):
    @decorate
    class Base:
        first: int
        second: int = 2

    @decorate
    class Child(Base):
        items: list = field(default_factory=list)
        _: KW_ONLY
        needed: int
        optional: int = 5

        def __post_init__(self):
            self.total = self.first + self.needed

        @cached_property
        def double(self):
            return 2 * self.first

    return Child


@pytest.mark.parametrize(
    ("values", "named"),
    [((1,), {"needed": 4}), ((1, 7, [3]), {"needed": 4, "optional": 0}), ((), {"needed": 4, "first": 1})],
)
def test_a_record_is_made_and_copied_as_a_dataclass_is(values, named):
    ours, theirs = (defined_with(each)(*values, **named) for each in (record, dataclasses.dataclass))
    assert ours.double == theirs.double
    assert vars(ours) == vars(theirs)
    assert vars(replace(ours, first=9)) == vars(replace(theirs, first=9))


def test_each_record_has_a_default_of_its_own():
    cls = defined_with(record)
    assert cls(1, needed=4).items is not cls(1, needed=4).items


def test_wrong_arguments_are_refused():
    cls = defined_with(record)
    with pytest.raises(TypeError, match="needed"):
        cls(1)
    with pytest.raises(TypeError, match="positional"):
        cls(1, 2, [], 4)
