"""Split an expression into names, numbers and symbols."""

import math
import re
import unicodedata
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault, Span

KEYWORDS = frozenset({"and", "or", "not", "in", "by", "given", "within"})
_SYNONYMS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">=", "_||_": "⊥", "−": "-", "→": "->"}

# `\w` leaves out the vowel signs of many scripts, so a word takes in all that is not a known sign,
# and `stray` then finds what does not belong.
# The signs are ruled out one by one, because a set that holds them takes a millisecond to compile.
_LETTER = r"(?:[0-9A-Za-z_]|(?!≠)(?!≤)(?!≥)(?!⊥)(?!−)(?!→)[^\s\x00-\x7f])"
_PART = rf"{_LETTER}+|`(?:[^`]|``)++`"
_DIGITS = r"[0-9]++(?:_[0-9]++)*+"
_EXPONENT = r"(?:[eE][+-]?[0-9]++)"
_PERCENT = r"[ \xa0\u202f]?%"
_DECIMAL = rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?+)?+|\.{_DIGITS}){_EXPONENT}?+"
NUMBER = re.compile(rf"{_DECIMAL}(?:{_PERCENT})?|inf")
_TOKEN = re.compile(
    rf"""(?P<date>[0-9]{{4}}-[0-9]{{1,2}}-[0-9]{{1,2}}{_LETTER}*)
    | (?P<number>{_DECIMAL}{_PERCENT}
        | (?:{_DECIMAL}|inf)(?!{_LETTER}|[.`])
        | [0-9]*\.{_DIGITS}{_EXPONENT}?+(?!\.))
    | (?P<sign>_\|\|_ | \|\| | && | \*\* | => | =< | <> | -> | [=!<>]=)
    | (?P<name>(?:{_PART})(?:\.(?:{_PART}))*)
    | (?P<quoted>"(?:[^"]|"")*+")
    | \S""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str  # `date`, `number`, `name`, `quoted`, `stray`, `end`, or the keyword or sign itself
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokenize(text: str) -> list[Token]:
    """Return the tokens, then `end`. Errors are left to the parser, which can give better advice."""
    tokens = []
    for found in _TOKEN.finditer(text):
        kind, word = found.lastgroup, found[0]
        if kind in (None, "sign") or word in KEYWORDS:
            tokens.append(Token(_SYNONYMS.get(word, word), word, found.start()))
            if word in ('"', "`"):  # never closed, so what follows has no reading
                break
        elif kind == "name" and not word.isascii() and (offset := _stray(word)) is not None:
            tokens.append(Token("stray", word[offset], found.start() + offset))
        else:
            tokens.append(Token(str(kind), word, found.start()))
    return [*tokens, Token("end", "", len(text.rstrip()))]


def _stray(name: str) -> int | None:
    """Find the offset of the first character outside backticks that no name may hold."""
    for found in re.finditer(r"`[^`]*`|([^\w.])", name):
        # Persian and Indic words hold joiners.
        joins = found[0] in "\u200c\u200d" and not name[found.start() - 1].isascii() and found.start() > 0
        if found[1] and not joins and not unicodedata.category(found[1]).startswith("M"):
            return found.start()
    return None


def is_plain_name(text: str) -> bool:
    """Test quickly whether `text` is an ordinary name."""
    return text.isascii() and text.isidentifier() and text not in KEYWORDS and text != "inf"


def is_word(text: str) -> bool:
    """Test whether `text` is only letters, digits and `_`."""
    return re.fullmatch(f"{_LETTER}+", text) is not None and _stray(text) is None


def name_parts(name: str) -> tuple[str, ...]:
    if is_plain_name(name):
        return (name,)
    return tuple(unquote(part) if part[0] == "`" else part for part in re.findall(_PART, name))


def unquote(text: str) -> str:
    """Strip the quotes or backticks. Inside them, a doubled one stands for itself."""
    return text[1:-1].replace(text[0] * 2, text[0])


def number_value(text: str, span: Span | None = None) -> float:
    """Convert a `NUMBER` token to the nearest float."""
    digits = text
    if text[-1] == "%":  # moving the point rounds once, and dividing by 100 would round twice
        mantissa, e, exponent = text[:-1].rstrip().replace("_", "").lower().partition("e")
        whole, _, fraction = f"00{mantissa}".partition(".")
        digits = f"{whole[:-2]}.{whole[-2:]}{fraction}{e}{exponent}"
    value = float(digits)
    if value == math.inf and text != "inf":
        raise Fault("number-range", "this number is too large", span, "the largest is about 1.8e308, or inf")
    if value == 0 and re.match(r"[0._]*[1-9]", digits):
        raise Fault("number-range", "this number is too small", span, "the smallest above 0 is about 5e-324")
    return value
