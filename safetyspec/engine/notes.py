"""Record what a report should say about a value. `writeup/wording.py` turns each note into a sentence."""

from enum import Enum, auto

from safetyspec.core.records import record


@record
class DroppedRows:
    statistic: str | None  # None for the groups of an aggregate together
    rows: int
    hits: int  # those of the rows that are known to be in the event


@record
class UngroupedRows:
    rows: int  # that lack a cell which defines the groups


@record
class SkippedGroups:
    rows: tuple[tuple[str, int | None], ...]  # by group
    minimum: float


@record
class ExtremeGroup:
    end: str  # lowest or highest
    group: str
    value: float
    rows: int | None
    hits: int | None
    allow_percent: bool


@record
class Witness:
    """The world in which a quantifier takes its value."""

    quantifier: str
    world: tuple[tuple[str, float | str], ...]


class Unproved(Enum):
    """Why a proof is inconclusive, where no single world shows it."""

    OUT_OF_BUDGET = auto()
    NO_IMPUTATION = auto()  # the relaxation has a counterexample, and no imputation that was tried attains it


# A statistic words its own reasons, so that it stays one function in one file.
Note = DroppedRows | UngroupedRows | SkippedGroups | ExtremeGroup | Witness | Unproved | str
