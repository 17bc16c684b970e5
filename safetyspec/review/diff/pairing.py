"""Which entry of the old version is which of the new."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
Key = Callable[[T], Hashable]


def paired(
    old: Sequence[T], new: Sequence[T], keys: Iterable[tuple[Key[T], Key[T]]]
) -> list[tuple[T | None, T | None]]:
    """Pair by each key in turn, for the old and for the new side. A key of None pairs with nothing."""
    left = dict(enumerate(old))
    partners: dict[int, T] = {}
    for old_key, new_key in keys:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, entry in left.items():
            waiting[old_key(entry)].append(index)
        waiting.pop(None, None)
        for index, entry in enumerate(new):
            if left and index not in partners and (found := waiting.get(new_key(entry))):
                partners[index] = left.pop(found.popleft())
    return [
        *((partners.get(index), entry) for index, entry in enumerate(new)),
        *((entry, None) for entry in left.values()),
    ]
