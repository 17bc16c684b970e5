"""Record what is wrong with a spec, and where. Diagnostics are data: only reports print them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, NamedTuple

from safetyspec.core.records import record

Level = Literal["error", "warning", "note"]


class Span(NamedTuple):
    """A run of characters on one line of a spec. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    width: int
    source: str  # the whole line
    policy: str = ""  # the entry of `include` through which the file was read, such as `credit/base`


@record
class Diagnostic:
    level: Level
    code: str
    message: str
    span: Span | None = None
    hint: str | None = None
    choices: tuple[str, ...] = ()  # the values that the hint offers, for a program to pick from


def has_error(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.level == "error" for diagnostic in diagnostics)


class Fault(Exception):
    """Bad input. Code that cannot know the place leaves `span` out, and `located` fills it in.

    A hint that takes a search may be given as a function, which is called only if the fault is reported.
    """

    def __init__(
        self,
        code: str,
        message: str,
        span: Span | None = None,
        hint: str | Callable[[], str | None] | None = None,
        choices: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.code, self.message, self.span, self._hint = code, message, span, hint
        self.choices = tuple(choices)

    @property
    def diagnostic(self) -> Diagnostic:
        hint = self._hint() if callable(self._hint) else self._hint
        return Diagnostic("error", self.code, self.message, self.span, hint, self.choices)


class AlreadyReported(Exception):
    """The work at hand depends on something whose fault has been reported, so it has nothing to add."""


class located:  # a class, because it is entered for every node of every expression
    """Put a fault that has no place yet at `span`."""

    def __init__(self, span: Span | None) -> None:
        self._span = span

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, fault: BaseException | None, traceback: object) -> None:
        if isinstance(fault, Fault) and fault.span is None:
            fault.span = self._span


class Log:
    """Collect diagnostics, so that all independent faults come in one run."""

    def __init__(self) -> None:
        self._seen: dict[Diagnostic, None] = {}

    def add(self, diagnostic: Diagnostic) -> None:
        if diagnostic.span and diagnostic.span.policy:  # a policy that is included twice has each fault once
            diagnostic = replace(diagnostic, span=diagnostic.span._replace(policy=""))
        self._seen[diagnostic] = None

    def extend(self, diagnostics: Iterable[Diagnostic]) -> None:
        for diagnostic in diagnostics:
            self.add(diagnostic)

    def error(self, code: str, message: str, span: Span | None = None, hint: str | None = None) -> None:
        self.add(Diagnostic("error", code, message, span, hint))

    def warn(self, code: str, message: str, span: Span | None = None, hint: str | None = None) -> None:
        self.add(Diagnostic("warning", code, message, span, hint))

    @contextmanager
    def attempt(self, span: Span | None = None) -> Iterator[None]:
        """Record a fault in the block and carry on after it."""
        try:
            with located(span):
                yield
        except Fault as fault:
            self.add(fault.diagnostic)
        except AlreadyReported:
            if not self.failed:  # a skipped requirement must never go unnoticed
                raise

    @property
    def failed(self) -> bool:
        return has_error(self._seen)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """List everything recorded, file by file and from top to bottom."""
        return tuple(sorted(self._seen, key=lambda found: found.span[:3] if found.span else ("", 0, 0)))


def listing(items: Iterable[str], conjunction: str = "and", most: int = 8) -> str:
    """Join words as `a, b and c`, cut short after `most` items."""
    words = list(items)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """Find the candidate that `word` most likely misspells.

    >>> closest("acuracy", ["auc", "accuracy"]), closest("acu", ["auc", "accuracy"])
    ('accuracy', 'auc')
    """
    from difflib import get_close_matches
    from unicodedata import normalize

    folded = {candidate.casefold(): candidate for candidate in candidates}
    typed = normalize("NFKC", word[:200]).casefold()
    # Two swapped letters cost a short word too much of its likeness.
    swapped = (typed[:at] + typed[at + 1] + typed[at] + typed[at + 2 :] for at in range(len(typed) - 1))
    matches = get_close_matches(typed, folded, 1, 0.7) or [each for each in swapped if each in folded]
    return folded[matches[0]] if matches else None


def suggestion(word: str, candidates: Sequence[str], noun: str) -> str | None:
    """Suggest the closest of `candidates` for a word that is none of them, or else list the `noun`."""
    if match := closest(word, candidates):
        return f'did you mean "{match}"?'
    return f"the {noun} are {listing(candidates)}" if candidates else None
