"""Collect the faults of several readers and raise them together, so that one run reports them all."""

from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

from safetyspec.core.diagnostics import Diagnostic, Fault, Span

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")


class Faults(Exception):
    def __init__(self) -> None:
        self.found: list[Diagnostic] = []

    def add(self, code: str, message: str, span: Span | None, hint: str | None = None) -> None:
        self.found.append(Diagnostic("error", code, message, span, hint))

    def attempt(self, read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        """Return what `read` returns. If it raises, keep its faults and return None."""
        try:
            return read(*args, **kwargs)
        except Fault as fault:
            self.found.append(fault.diagnostic)
        except Faults as faults:
            self.found.extend(faults.found)
        return None

    def raise_any(self) -> None:
        if self.found:
            raise self


def each(read: Callable[[S], T], parts: Iterable[S]) -> tuple[T, ...]:
    """Read every part, also those after a faulty one."""
    faults = Faults()
    results = [faults.attempt(read, part) for part in parts]
    faults.raise_any()
    return tuple(result for result in results if result is not None)
