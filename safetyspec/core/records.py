"""Immutable dataclasses that are quick to define.

`dataclass(frozen=True)` compiles six methods for each class, which over the package took longer than
checking a small spec. These compile only `__init__`, and leave it to the type checker to keep them frozen.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def entity(cls: type[T]) -> type[T]:
    """A dataclass whose instances are equal only to themselves."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else dataclass inspects the signature to write one
    cls.__repr__ = _repr  # type: ignore[method-assign]
    return dataclass(eq=False, repr=False)(cls)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """A dataclass that is compared and hashed by its fields."""
    made: Any = entity(cls)
    key: Callable[[object], object] = attrgetter(
        "__class__", *(each.name for each in fields(made) if each.compare)
    )
    own_hash = vars(made).get("__hash__")
    made.__eq__ = lambda self, other: self is other or (type(other) is type(self) and key(self) == key(other))
    made.__hash__ = own_hash or (lambda self: hash(key(self)))
    return cls


def altered(original: T, **changes: Any) -> T:
    """`dataclasses.replace` at a fraction of its cost, for a record that derives nothing from its fields."""
    copy = object.__new__(type(original))
    copy.__dict__ = {**original.__dict__, **changes}
    return copy


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__name__}({', '.join(shown)})"
