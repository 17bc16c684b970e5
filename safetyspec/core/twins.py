"""Detect outcomes that are probably one outcome, written in two ways that are not safe to merge."""

import re
import unicodedata

from safetyspec.core import outcomes

_PAIRS = ('""', "''", "``", "[]", "()", "{}", "<>", "“”", "‘’", "„“", "«»", "「」")
_WORD = re.compile("(?:[^a-z]*[a-z]){3}").match


def are_twins(one: str, other: str) -> bool:
    """Tell whether two outcomes differ only in their punctuation, or in a word's letters outside ASCII."""
    first, second = _unwrapped(one), _unwrapped(other)
    if outcomes.key(first) == outcomes.key(second):
        return outcomes.key(one) != outcomes.key(other)
    if not (_has_other_letters(first) or _has_other_letters(second)):
        return False
    return any(map(_WORD, _in_ascii(first) & _in_ascii(second)))


def _unwrapped(outcome: str) -> str:
    """Remove final stops, and the quotes and brackets around the rest."""
    text = outcomes.visible(outcome)
    while True:
        text = text.rstrip(".!。！ ") or text
        if len(text) < 3 or text[0] + text[-1] not in _PAIRS:
            return text
        text = text[1:-1].strip()


def _has_other_letters(text: str) -> bool:
    return not text.isascii() and any(c == "\ufffd" or (c.isalpha() and not c.isascii()) for c in text)


def _in_ascii(text: str) -> set[str]:
    """List what can be left of a text in ASCII: Zürich becomes zrich, zurich or z?rich."""
    composed, decomposed = unicodedata.normalize("NFC", text), unicodedata.normalize("NFKD", text)
    encoded = (
        composed.encode("ascii", "ignore"),
        decomposed.encode("ascii", "ignore"),
        composed.encode("ascii", "replace"),
    )
    return {each.decode().lower() for each in encoded}
