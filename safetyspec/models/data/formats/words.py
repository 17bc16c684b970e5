"""The names in a spec, by which a reader tells a header from data and picks the fields that it copies."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache

_ALL = re.compile("")


class Words(Set[str]):
    """A set that remembers what it was asked, and so can tell which other sets would have read a file alike.

    >>> words = Words(frozenset({"age", "auc"}))
    >>> "age" in words, "sex" in words
    (True, False)
    >>> [words.agrees_with(Words(frozenset({"age", other}))) for other in ("ks", "sex")]
    [True, False]
    """

    def __init__(self, words: frozenset[str] = frozenset()) -> None:
        self._words = words
        self._asked: set[object] = set()
        self._patterns: set[re.Pattern[str]] = set()

    def __contains__(self, word: object) -> bool:
        self._asked.add(word)
        return word in self._words

    def __iter__(self) -> Iterator[str]:
        return iter(self.matching(_ALL))

    def __len__(self) -> int:
        return len(self.matching(_ALL))

    def matching(self, pattern: re.Pattern[str]) -> frozenset[str]:
        """Select the words in which a pattern is found."""
        self._patterns.add(pattern)
        return _matching(self._words, pattern)

    def agrees_with(self, other: "Words") -> bool:
        """Tell whether the other would have given the same answers so far."""
        differing = self._words ^ other._words
        return self._asked.isdisjoint(differing) and not any(
            pattern.search(word) for pattern in self._patterns for word in differing
        )


@lru_cache(8)  # all the distributions of a spec ask the same
def _matching(words: frozenset[str], pattern: re.Pattern[str]) -> frozenset[str]:
    return frozenset(filter(pattern.search, words))
