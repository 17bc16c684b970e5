"""Tables of weights over a few variables, and their products.

A factor is known only up to a constant, which cancels in every answer. It comes in two forms: `Plain` is
fast, and `Careful` takes over where one float for each cell would lose something.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.number import Number

Scope = tuple[int, ...]  # the variable of each axis

_SAFE = 2.0**-900  # a product above this has lost nothing to underflow
_TINY = 2.0**-1022
_EVEN_ERROR = 64 * ROUNDOFF  # a cell that is off by more would blur the cells beside it
_NO_EXPONENT = -(2**30)  # of a cell that is 0
_WORTH_BLAS = 2**11  # cells


@dataclass(eq=False, slots=True)
class Plain:
    """Cells of at most 1, which share one bound on their relative error."""

    scope: Scope
    cells: Array
    error: float
    floor: float  # no cell lies between 0 and this

    def rescaled(self) -> "Plain":
        cells = _rescaled(self.cells)
        return Plain(self.scope, cells, self.error, _floor(cells))

    def careful(self) -> "Careful":
        return Careful.of(self.scope, Number(self.cells, self.cells * self.error))

    def at(self, scope: Scope, index: tuple[int | slice, ...]) -> "Plain":
        return Plain(scope, self.cells[index], self.error, self.floor)

    @property
    def positive(self) -> bool:
        return bool(np.count_nonzero(self.cells) == self.cells.size)

    def weights(self) -> tuple[Array, Number]:
        """The flat positions of the cells that are not 0, and their weights."""
        (positions,) = (cells := self.cells.ravel()).nonzero()
        weights = _rescaled(cells[positions])
        return positions, Number(weights, weights * self.error)


@dataclass(eq=False, slots=True)
class Careful:
    """Cells that each have their own error, reach and power of two."""

    scope: Scope
    mantissas: Number
    exponents: Array

    @staticmethod
    def of(scope: Scope, number: Number, exponents: Array = 0) -> "Careful":
        top = number.bounds.high
        shift = np.frexp(top)[1].astype(np.int64)
        return Careful(scope, _shifted(number, -shift), np.where(top == 0, _NO_EXPONENT, exponents + shift))

    @property
    def cells(self) -> Array:
        return self.mantissas.value

    def careful(self) -> "Careful":
        return self

    def at(self, scope: Scope, index: tuple[int | slice, ...]) -> "Careful":
        return Careful(scope, self.mantissas[index], self.exponents[index])

    @property
    def positive(self) -> bool:
        """In every world."""
        return bool(np.all(self.mantissas.bounds.low > 0))

    def weights(self) -> tuple[Array, Number]:
        """The flat positions of the cells that are not 0, and their weights, which all stay above 0."""
        mantissas, exponents = self.mantissas.reshape(-1), np.ravel(self.exponents)
        positions = np.flatnonzero(~mantissas.is_zero)
        shift, least = exponents[positions] - exponents.max(), math.frexp(_TINY)[1]
        weights = _shifted(mantissas[positions], np.maximum(shift, least))
        # One that was raised is `underflowed`: it has no digits left, but is still told from 0.
        error = np.where(shift < least, 0.999 * weights.value, weights.error)
        return positions, Number(weights.value, error, weights.enclosure)

    def spread(self, scope: Scope) -> "Careful":
        """With its axes in the order of a wider scope, ready to broadcast."""
        axes = [self.scope.index(variable) for variable in scope if variable in self.scope]
        index = tuple(slice(None) if variable in self.scope else None for variable in scope)

        def move(array: Array) -> Array:
            return np.transpose(array, (*axes, *range(len(axes), np.ndim(array))))[index]

        return Careful(scope, self.mantissas.rearranged(move), move(self.exponents))


Factor: TypeAlias = Plain | Careful


def factor(scope: Scope, table: Number) -> Factor:
    """From probabilities or truths."""
    cells = np.asarray(table.value)
    error = float((table.error / np.maximum(cells, _TINY)).max())
    if table.enclosure is None and error <= _EVEN_ERROR:
        return Plain(scope, cells, error, _floor(cells))
    return Careful.of(scope, table.clipped(0, 1))


def product(factors: Sequence[Factor], summed: Collection[int] = ()) -> Factor:
    """Multiply, and sum some variables out."""
    if len(factors) == 1 and not summed:
        return factors[0]
    *others, largest = sorted(factors, key=lambda each: each.cells.size) or [_ONE]
    rest = others[0] if others else _ONE
    for other in others[1:]:
        rest = _pair(rest, other, ())
    return _pair(rest, largest, summed)


def _pair(a: Factor, b: Factor, summed: Collection[int]) -> Factor:
    sizes = dict(zip(a.scope + b.scope, a.cells.shape + b.cells.shape, strict=True))
    kept = tuple([variable for variable in sizes if variable not in summed])
    if isinstance(a, Plain) and isinstance(b, Plain):
        if a.floor * b.floor < _SAFE:
            a, b = a.rescaled(), b.rescaled()
        if a.floor * b.floor >= _SAFE:
            roundings = math.prod([sizes[variable] for variable in summed])
            if summed and math.prod(sizes.values()) >= _WORTH_BLAS:
                kept, cells = _by_matrices(a, b, summed, sizes)
            else:
                label = dict(zip(sizes, range(len(sizes)), strict=True)).__getitem__
                cells = np.einsum(
                    a.cells, [*map(label, a.scope)], b.cells, [*map(label, b.scope)], [*map(label, kept)]
                )
            return Plain(kept, cells, a.error + b.error + roundings * ROUNDOFF, a.floor * b.floor)
    a, b = (each.careful().spread((*summed, *kept)) for each in (a, b))
    mantissas, exponents = a.mantissas * b.mantissas, a.exponents + b.exponents
    if summed:
        shape = (-1, *(sizes[variable] for variable in kept))
        each = exponents.reshape(shape)
        exponents = each.max(0)
        mantissas = _shifted(mantissas.reshape(*shape), each - exponents).sum()
    return Careful.of(kept, mantissas.clipped(0, np.inf), exponents)


def _by_matrices(a: Plain, b: Plain, summed: Collection[int], sizes: dict[int, int]) -> tuple[Scope, Array]:
    """The sum of products as a stack of matrix products, which never holds the unsummed table."""
    stacked = [variable for variable in b.scope if variable in a.scope and variable not in summed]
    inner = [variable for variable in b.scope if variable in a.scope and variable in summed]

    def matrices(own: Plain, other: Plain) -> tuple[list[int], Array]:
        alone = [variable for variable in own.scope if variable not in other.scope]
        outer = [variable for variable in alone if variable not in summed]
        groups = [stacked, inner, outer, [variable for variable in alone if variable in summed]]
        cells = own.cells.transpose([own.scope.index(variable) for group in groups for variable in group])
        cells = cells.reshape([math.prod(map(sizes.__getitem__, group)) for group in groups])
        return outer, cells.sum(-1) if groups[-1] else cells[..., 0]

    (rows, left), (columns, right) = matrices(a, b), matrices(b, a)
    scope = (*stacked, *rows, *columns)
    return scope, (left.swapaxes(1, 2) @ right).reshape([sizes[variable] for variable in scope])


def _rescaled(cells: Array) -> Array:
    """By a power of two, so that they sum to just under 1."""
    return np.ldexp(cells, -math.frexp(np.add.reduce(cells, None))[1])


def _floor(cells: Array) -> float:
    return float(np.minimum.reduce(cells, None, initial=1.0, where=cells > 0))


def _shifted(number: Number, shift: Array) -> Number:
    """Times 2^shift, which is exact."""
    shift = np.maximum(shift, -2000).astype(np.int32)
    return number.rearranged(lambda array: np.ldexp(array, shift[(..., *[None] * (array.ndim - shift.ndim))]))


_ONE = Plain((), np.ones(()), 0.0, 1.0)
