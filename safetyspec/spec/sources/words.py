"""Tell from the words of a spec which columns it may read, for a source that copies only those."""

from collections.abc import Callable, Collection

from safetyspec.spec.draft import matches


def wanted_by(words: Collection[str]) -> Callable[[str], bool]:
    """Make a test of a column's identity: whether a word names it, or a field in it, or matches it.

    >>> list(map(wanted_by({"meta.site", "x_*"}), ["meta", "x_1", "site"]))
    [True, True, False]
    """
    patterns = [word for word in words if "*" in word]
    outer = {word[:index] for word in words for index, letter in enumerate(word) if letter == "."}
    named = outer.union(words)
    return lambda column: column in named or any(matches(column, each) for each in patterns)
