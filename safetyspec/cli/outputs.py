"""Write report files atomically. Never leave a stale one, and never overwrite an input."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from safetyspec.core.diagnostics import Fault
from safetyspec.core.files import real

# How a report starts, in each format that has an extension.
_REPORT = r"""(?sx)
    \{ \s* "report_version": \s*\d+, \s* "tool": \s*\{ \s* "name": \s*"safetyspec"
    | \{ \s* "\$schema": \s*"[^"]*sarif[^"]*", .{0,200}? "driver": \s*\{ \s* "name": \s*"safetyspec"
    | <\?xml [^>]*> \s* <testsuites\ name="safetyspec"
    | \#\#\ \S+\ safetyspec\ [a-z]+:\ (?:pass|fail|inconclusive|error) \r?\n
    | <!DOCTYPE\ html> .*? <body> \s* <div\ class="safetyspec"><style>
"""
_HEAD_BYTES = 2**16


def refusal(output: Path, inputs: Collection[Path]) -> Fault | None:
    """Say why a report may not be written to a file, if there is a reason."""
    if is_among(output, inputs):
        hint = "give the report another name"
        return Fault("output-is-input", f'"{output}" is an input, and is never overwritten', None, hint)
    if _holds_other_content(output):
        message = f'"{output}" is not a safetyspec report, and is never overwritten'
        return Fault("file-exists", message, None, "delete it first, or give the report another name")
    return None


def _holds_other_content(output: Path) -> bool:
    """Test for a regular file that is neither empty nor known by its start to be a report."""
    if not os.path.isfile(output):  # noqa: PTH113 (`Path.is_file` may raise)
        return False
    with suppress(OSError), output.open("rb") as file:
        head = file.read(_HEAD_BYTES).decode("utf-8-sig", "replace")
        return bool(head) and not re.match(_REPORT, head)
    return True


def is_among(output: Path, inputs: Collection[Path]) -> bool:
    """Test whether a file is an input under any name, or would join an input folder or pattern."""
    target = real(output)
    folders = () if target.name.startswith((".", "_")) else target.parents  # a folder's data has no such name
    for file in inputs:
        with suppress(OSError):
            if file in (target, *folders) or target.match(str(file)) or target.samefile(file):
                return True
    return False


def is_stream(output: Path) -> bool:
    with suppress(OSError):
        return output.is_fifo() or output.is_char_device()
    return False


def save(output: Path, text: str) -> None:
    content = text.encode("utf-8", "backslashreplace")
    try:
        if is_stream(output):
            output.write_bytes(content)
        else:
            _replace(real(output), content)
    except OSError as error:
        hint = f'create the folder "{output.parent}" first' if isinstance(error, FileNotFoundError) else None
        message = f'cannot write "{output}": {str(error.strerror).lower()}'
        raise Fault("unwritable-output", message, None, hint) from None


def _replace(target: Path, content: bytes) -> None:
    """Replace a file atomically. click's atomic file would leave its draft behind on a full disk."""
    import shutil
    from tempfile import TemporaryDirectory

    try:
        with TemporaryDirectory(prefix=".safetyspec-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(content)
            with suppress(OSError):
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError:
        # The old report must not pass for this run's. Where it cannot be removed, it may still be emptied.
        with suppress(OSError):
            target.unlink()
        with suppress(OSError):
            os.truncate(target, 0)
        raise
