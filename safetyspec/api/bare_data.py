"""Let a data file stand in for a spec, as its only distribution."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from safetyspec.api.preparing import working
from safetyspec.api.starter.guessing import guess
from safetyspec.core.diagnostics import Diagnostic, Log
from safetyspec.core.limits import SPEC_BYTES
from safetyspec.spec.bind.driver import bind
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.draft import Draft
from safetyspec.spec.load import load_with
from safetyspec.spec.read.recognition import is_surely_spec
from safetyspec.syntax.printer import show_name

NAME = "data"
_SPEC = "(data)"  # the file that the stand-in's diagnostics point to
_SUFFIXES = {".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".xlsx", ".arrow", ".feather", ".eval"}


def is_data(path: Path) -> bool:
    """Tell data from a spec by its extension, or else by its keys. A pipe or an absent file is a spec."""
    if path.suffix.lower() in (".yaml", ".yml"):
        return False
    if not _SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:]):
        return True
    with suppress(OSError):
        if path.is_file():
            return path.stat().st_size > SPEC_BYTES or not is_surely_spec(path.read_bytes())
        return path.is_dir()
    return False


def stand_in(keys: Mapping[str, str]) -> Draft:
    """Write the spec, with these keys in its distribution. `Options.data` gives the file."""
    text = json.dumps({"distributions": {NAME: {"data": "rows", **keys}}, "requirements": ["count > 0"]})
    return replace(load_with(lambda _: text.encode(), Path(_SPEC), Log()), requirements=())


def guessed_roles(options: Options) -> dict[str, str]:
    """Guess, as `init` does, the roles that no column is named after."""
    with working(log := Log()) as resources:
        spec, _ = bind(stand_in({"count": "none"}), options, log, resources)
        if NAME in spec.sources:
            columns = spec.sources[NAME].schema.variables
            found = guess(columns)
            played = {"label": found.label, "prediction": found.prediction, "score": found.score}
            roles = {
                role: show_name(each.name) for role, each in played.items() if each and role not in columns
            }
            return roles | ({"positive": found.positive} if found.positive else {})
    return {}


def reworded(found: Diagnostic) -> Diagnostic:
    """Drop a place in the stand-in, which the user has never seen, and advise what needs no spec."""
    if found.code == "missing-cell":
        return replace(found, hint="to leave such rows out, add a condition: recall by x | not missing(x)")
    if found.span is not None and found.span.file == _SPEC:
        return replace(found, span=None)
    return found
