"""Recognise the logs of evaluation tools for `init`, by the columns that each tool writes."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from safetyspec.api.starter.guessing import CaseResult, result_in
from safetyspec.core.terms import Variable

_INSPECT_SCORE = re.compile(r"scores\.[^.]+\.value(\..+)?")
_INSPECT_GRADES = ("C", "I", "P", "N")  # correct, incorrect, partly correct, no answer
_GARAK_HIT = 0.5  # the detector's score from which garak itself counts a hit


class ToolLog(NamedTuple):
    result: CaseResult
    case: str  # the column that all attempts at one prompt share
    outcomes: tuple[str, ...] = ()  # that the result can have, though a run may lack some


def recognise(columns: Mapping[str, Variable]) -> ToolLog | None:
    """Recognise a log of garak, promptfoo or Inspect. Others are left to the guess by names."""
    if all(name in columns for name in ("parent.probe_classname", "parent.uuid", "value")):
        return ToolLog(CaseResult(columns["value"], False, cutoff=_GARAK_HIT), "parent.uuid")
    if "testIdx" in columns and "success" in columns:
        return ToolLog(CaseResult(columns["success"], True), "testIdx")
    if "epoch" in columns and "id" in columns:
        for score in (columns[name] for name in columns if _INSPECT_SCORE.fullmatch(name)):
            if score.outcomes and set(score.outcomes.names) <= set(_INSPECT_GRADES):
                return ToolLog(CaseResult(score, True, "C"), "id", _INSPECT_GRADES)
            if (result := result_in(score)).is_rate or score.number is not None:
                return ToolLog(result, "id")
    return None
