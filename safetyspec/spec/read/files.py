"""The files that reading touches: the spec, and those that it names."""

import stat
from pathlib import Path

from safetyspec.core.diagnostics import Fault
from safetyspec.core.limits import SPEC_BYTES
from safetyspec.spec.draft import Data, Draft, NetworkFile, ValueFile


def contents(path: Path) -> bytes:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise Fault("unreadable-file", f'"{path}" is a folder, not a file')
        if status.st_size > SPEC_BYTES:
            hint = 'rows belong in a file under "data", which has no limit'
            raise Fault(
                "too-large", f'"{path}" is larger than the limit of {SPEC_BYTES >> 20} MB', None, hint
            )
        with path.open("rb") as file:
            return file.read(SPEC_BYTES + 1)  # a pipe has no size to check beforehand
    except FileNotFoundError:
        raise Fault("missing-file", f'there is no file "{path}"') from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise Fault("unreadable-file", f'cannot read "{path}": {cause.lower()}') from None


def named_files(draft: Draft) -> list[Path]:
    """Every file or pattern that the draft names, joined to the spec's folder."""
    names = [value.file for value in draft.values if isinstance(value, ValueFile)]
    for distribution in draft.distributions:
        if isinstance(distribution.body, NetworkFile):
            names.append(distribution.body.file)
        elif isinstance(distribution.body, Data):
            names.extend(distribution.body.files)
    return list(dict.fromkeys(draft.path.parent / name.text for name in names))
