"""Read the columns that Hive partitioning keeps in the names of folders, as in year=2026/region=north."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from safetyspec.models.data.engine import Engine
from safetyspec.models.data.source import Field, Part, identity

_NULL = "__HIVE_DEFAULT_PARTITION__"


def of_file(path: Path, label: str, names: Iterable[str]) -> dict[str, str]:
    """Read the keys and escaped values of the folders above a file, unless they clash with its columns."""
    if "=" not in str(path):
        return {}
    folders = (re.fullmatch("([^=]+)=(.*)", each.name) for each in path.parents[: len(Path(label).parts) - 1])
    pairs = [(unquote(found[1]), found[2]) for found in takewhile(bool, folders) if found]
    if len({identity(key) for key, _ in pairs}.difference(map(identity, names))) < len(pairs):
        return {}
    return {key: "" if value == _NULL else value for key, value in reversed(pairs)}


def added(part: Part, path: Path, engine: Engine) -> Part:
    """Add a constant column for each partition folder above a part's file."""
    values = of_file(path, part.label, part.named)
    if not values:
        return part
    fields = (Field(key, engine.text(unquote(value)), quoted=True) for key, value in values.items())
    mend = part.mend
    return replace(
        part, fields=(*part.fields, *fields), mend=(lambda: added(mend(), path, engine)) if mend else None
    )
