"""The rows of the table. Each module here has a function `cases()`, and is found by being here."""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

from simulation.populations import Case


def all_cases() -> Iterator[Case]:
    for module in iter_modules(__path__):
        yield from import_module(f"{__name__}.{module.name}").cases()
