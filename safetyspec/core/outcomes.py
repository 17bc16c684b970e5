"""Normalise the spellings of outcomes, and parse them as numbers, dates and booleans."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from decimal import Context, Decimal
from functools import lru_cache
from itertools import count

_DECIMAL = r"(?:[0-9]+(?:_[0-9]{3})*\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,9})?"
_NUMBER = re.compile(rf"[+-]?(?:{_DECIMAL}|inf|infinity)(?: ?%)?", re.IGNORECASE)
# Leading zeros make a code, such as a postcode, which is not the number that it spells.
_PLAIN = re.compile(rf"[+-]?(?!0[0-9]){_DECIMAL}")
# The one way to write a number, but for a final .0
_CANONICAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.0+|\.[0-9]*[1-9])?")
# A number that is its own key, as most cells of a column of numbers are.
_NORMAL = re.compile(r"-?(?:[1-9][0-9]{0,99}+(?:\.[0-9]{1,99}+)?|0\.(?!0{6})[0-9]{1,99}+)(?<!0)").fullmatch
_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TRUTHS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_EXACT = Context(prec=400, Emax=10**10, Emin=-(10**10))
_MOST_SHOWN = 20
EPOCH = datetime.date(1970, 1, 1)


@lru_cache(1024)
def key(spelling: str) -> str:
    """Normalise a spelling. `Köln ` and `KÖLN` share a key, as do `1` and `1.0`, but not `007` and `7`."""
    return keys([spelling])[0]


def keys(spellings: Iterable[str], verbatim: bool = False) -> list[str]:
    """Compute the `key` of each, at a cost that suits a column of ids. `verbatim` keeps 1.10 from 1.1."""
    is_number = (_CANONICAL if verbatim else _PLAIN).fullmatch

    def normalised(text: str) -> str:
        return str(Decimal(text).normalize(_EXACT) or 0) if is_number(text) else text

    return [each if _NORMAL(each) else normalised(_folded(each)) for each in spellings]


def visible(spelling: str) -> str:
    """Remove colour codes, control and format characters, and surrounding spaces."""
    if spelling.isprintable():
        return spelling.strip()
    characters = _COLOUR.sub("", spelling)
    return "".join(each for each in characters if unicodedata.category(each) not in ("Cc", "Cf")).strip()


def _folded(spelling: str) -> str:
    text = visible(spelling)
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def exact(spelling: str) -> Decimal | None:
    """Parse a number as a decimal, without rounding. Return None if it is not one."""
    text = visible(spelling)
    if not _NUMBER.fullmatch(text):
        return None
    return Decimal(text[:-1]).scaleb(-2, _EXACT) if text.endswith("%") else Decimal(text)


def number(spelling: str) -> float | None:
    return None if (value := exact(spelling)) is None else float(value)


def day(spelling: str) -> float | None:
    """Parse an ISO date as days since `EPOCH`, which is how terms hold dates."""
    if not _ISO_DAY.fullmatch(text := spelling.strip()):
        return None
    try:
        return float((datetime.date.fromisoformat(text) - EPOCH).days)
    except ValueError:
        return None


def truth(spelling: str) -> bool | None:
    return _TRUTHS.get(key(spelling))


def are_private(outcomes: int, cells: int) -> bool:
    """Tell whether a column's values may identify someone: there are many, or no two cells are alike."""
    return outcomes > _MOST_SHOWN or outcomes == cells


class Outcomes:
    """The outcomes of one variable, in order, found by any of their spellings."""

    def __init__(self, spellings: Iterable[str], private: bool = False, verbatim: bool = False) -> None:
        """`private` outcomes are cells that may identify someone; see `are_private`.

        `verbatim` ones are typed as text, so that two spellings of a number are two outcomes.
        """
        self.names, self.private = tuple(spellings), private
        self.written = len(self.names)  # not counting one that `completed` adds
        self._as_typed = dict(zip(map(visible, self.names), count()))
        found = keys(self.names)
        self.yes_no = bool(found) and all(each in _TRUTHS for each in found)
        self._verbatim = verbatim and not self.yes_no
        if self._verbatim:
            found = keys(self.names, verbatim=True)
        self.keys = tuple(str(int(_TRUTHS[each])) for each in found) if self.yes_no else tuple(found)
        self._by_key: dict[str, int | None] = dict(zip(self.keys, count()))
        if len(self._by_key) == len(self.keys):
            return
        # Declared outcomes that differ only in case are found only as typed.
        self._by_key |= {each: None for code, each in enumerate(self.keys) if self._by_key[each] != code}
        if not self.yes_no:
            pairs = zip(self.names, self.keys, strict=True)
            self.keys = tuple(name.strip() if self._by_key[each] is None else each for name, each in pairs)

    def __len__(self) -> int:
        return len(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Outcomes) and self.names == other.names

    def __hash__(self) -> int:
        return hash(len(self.names))

    def find(self, spelling: str) -> int | None:
        if (code := self._as_typed.get(visible(spelling))) is not None:
            return code
        wanted = keys([spelling], verbatim=True)[0] if self._verbatim else key(spelling)
        return self._by_key.get(str(int(_TRUTHS[wanted])) if self.yes_no and wanted in _TRUTHS else wanted)

    def including(self, name: str) -> "Outcomes":
        """Add an outcome, unless it is among them."""
        if self.find(name) is not None:
            return self
        return Outcomes((*self.names, name), self.private, self._verbatim)

    def completed(self) -> "Outcomes":
        """Add the other outcome of a yes/no variable that shows only one."""
        if not self.yes_no or len(set(self.keys)) == 2:
            return self
        opposites = {"yes": "no", "no": "yes", "true": "false", "false": "true", "1": "0", "0": "1"}
        both = Outcomes((*self.names, opposites[key(self.names[0])]))
        both.written = self.written
        return both


NO_YES = Outcomes(("no", "yes"))
