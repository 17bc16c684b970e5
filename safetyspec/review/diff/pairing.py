"""Match the entries of the old version with those of the new."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def paired(
    old: Sequence[T], new: Sequence[T], keys: Iterable[Callable[[T], Hashable]]
) -> list[tuple[T | None, T | None]]:
    """Pair entries by each key in turn. A key of None pairs with nothing.

    >>> paired(["a", "b"], ["B", "c"], [str.lower])
    [('b', 'B'), (None, 'c'), ('a', None)]
    """
    left = dict(enumerate(old))
    partners: dict[int, T] = {}
    for key in keys:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, entry in left.items():
            waiting[key(entry)].append(index)
        waiting.pop(None, None)
        for index, entry in enumerate(new):
            if left and index not in partners and (found := waiting.get(key(entry))):
                partners[index] = left.pop(found.popleft())
    return [
        *((partners.get(index), entry) for index, entry in enumerate(new)),
        *((entry, None) for entry in left.values()),
    ]
