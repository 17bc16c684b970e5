"""Keep files open after a spec, so that the next one that reads them alike repeats none of the work."""

from collections.abc import Callable, Hashable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from safetyspec.models.data.formats.words import Words

T = TypeVar("T")
# Limits on what is kept, unless the last spec read it. The memory that a source holds goes with its size.
_MOST_SOURCES, _MOST_BYTES = 16, 2**28


@dataclass(eq=False)
class _Entry:
    key: Hashable
    words: Words
    size: int
    opened: Any
    resources: ExitStack


class Recent:
    """The sources that the specs of one check have opened lately."""

    def __init__(self) -> None:
        self._by_key: dict[Hashable, list[_Entry]] = {}
        self._users: dict[_Entry, ExitStack] = {}  # the latest of each, in the order of use

    def open(
        self, key: Hashable, words: Words, size: int, user: ExitStack, build: Callable[[ExitStack], T]
    ) -> T:
        """Find what was opened under this key and like words, or build it. It stays until after `user`."""
        entry = next((each for each in self._by_key.get(key, ()) if each.words.agrees_with(words)), None)
        if entry is None:
            with ExitStack() as resources:
                entry = _Entry(key, words, size, build(resources), resources.pop_all())
            self._by_key.setdefault(key, []).append(entry)
        if next(reversed(self._users.values()), None) is not user:
            user.callback(self._trim, user)
        self._users.pop(entry, None)
        self._users[entry] = user
        return cast(T, entry.opened)

    def _trim(self, user: ExitStack) -> None:
        size = 0
        for nth, entry in enumerate(reversed(list(self._users))):
            size += entry.size
            if self._users[entry] is not user and (nth >= _MOST_SOURCES or size > _MOST_BYTES):
                del self._users[entry]
                self._by_key[entry.key].remove(entry)
                entry.resources.close()

    def close(self) -> None:
        with ExitStack() as closing:  # which goes on after an interrupt
            for entry in self._users:
                closing.callback(entry.resources.close)
