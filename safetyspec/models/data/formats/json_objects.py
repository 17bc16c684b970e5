"""Parse JSON in Python, for the files that DuckDB cannot scan as they are."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from safetyspec.core.diagnostics import Fault

Object = dict[str, Any]
_EMPTY: Object = {"": None}  # DuckDB does not take {} for an object, and a blank name is no column


class _RepeatedKey(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> Object:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise _RepeatedKey(key)
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def parse(text: str, label: str, line: int = 1) -> Any:
    """Parse one JSON value that starts on this line of a file."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        problem = f"line {line + error.lineno - 1} of {label} is not JSON: {error.msg.lower()}"
        raise Fault("bad-data", problem) from None
    except _RepeatedKey as key:
        message = f'an object from line {line} of {label} has two values for "{key}"'
        raise Fault("twin-columns", message, hint="rename one of them") from None
    except (RecursionError, ValueError):
        raise Fault("bad-data", f"{label} is nested too deeply, or holds a number too long to read") from None


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, each with its number."""
    with path.open(encoding="utf-8") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())


def write_lines(rows: Iterable[Object], path: Path) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    with path.open("w", encoding="utf-8", errors="replace") as file:  # a reply may end in half a character
        file.writelines(encode(row or _EMPTY) + "\n" for row in rows)
