"""Define immutable dataclasses that are quick to load.

`dataclass(frozen=True)` compiles six methods, which for the 120 classes of any check is a fifth of a small
one's time. These compile one, for their first instance, and it is mypy that refuses an assignment to a field.
"""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def entity(cls: type[T]) -> type[T]:
    """Make a dataclass whose instances are equal only to themselves."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else `dataclass` inspects the signature to write one
    cls.__repr__ = vars(cls).get("__repr__", _repr)  # type: ignore[method-assign]

    def initialise_first(self: T, /, *values: object, **named: object) -> None:
        cls.__init__ = initialise = _initialiser(cls)  # type: ignore[method-assign]
        initialise(self, *values, **named)

    cls.__init__ = initialise_first  # type: ignore[assignment]
    return dataclass(init=False, eq=False, repr=False)(cls)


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
    made.__eq__ = lambda self, other: self is other or (type(other) is type(self) and key(self) == key(other))
    return cls


def _initialiser(cls: Any) -> Any:
    """Compile the `__init__` that `dataclass` would."""
    names: dict[str, Any] = {"MISSING": MISSING, "_fields": cls.__dataclass_fields__}
    parameters, body = ["self"], []
    for each in sorted(fields(cls), key=attrgetter("kw_only")):
        name, has_factory = each.name, each.default_factory is not MISSING
        if each.kw_only and "*" not in parameters:
            parameters.append("*")
        is_optional = has_factory or each.default is not MISSING
        parameters.append(f"{name}=_fields[{name!r}].default" if is_optional else name)
        made = f"_fields[{name!r}].default_factory() if {name} is MISSING else " * has_factory
        body.append(f"self.{name} = {made}{name}")
    body.append("self.__post_init__()" if hasattr(cls, "__post_init__") else "pass")
    exec(f"def __init__({', '.join(parameters)}): {'; '.join(body)}", names)
    return names["__init__"]


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
