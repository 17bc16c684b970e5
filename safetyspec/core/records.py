"""Define immutable dataclasses with one compiled method in place of six.

`dataclass(frozen=True)` takes half a millisecond a class, which for the 120 classes of any check is a fifth
of a small one's time. These take a quarter of that, and it is mypy that refuses an assignment to a field.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def entity(cls: type[T]) -> type[T]:
    """Make a dataclass whose instances are equal only to themselves."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else `dataclass` inspects the signature to write one
    cls.__repr__ = vars(cls).get("__repr__", _repr)  # type: ignore[method-assign]
    return dataclass(eq=False, repr=False)(cls)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """Make a dataclass that is compared and hashed by its class and its fields.

    >>> @record
    ... class Place:
    ...     line: int
    ...     text: str = field(compare=False)
    >>> {Place(1, "a"), Place(1, "b")}
    {Place(line=1, text='a')}
    """
    made: Any = entity(cls)
    key: Callable[[object], object]
    key = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
    made.__hash__ = vars(made).get("__hash__") or (lambda self: hash(key(self)))
    made.__eq__ = lambda self, other: type(other) is type(self) and key(self) == key(other)
    return cls


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
