"""Unpack a zip archive that holds one data file."""

import lzma
import shutil
import zlib
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile, is_zipfile

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats import text

_WORKBOOK_MEMBERS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}


def unpacked(path: Path, name: Path, label: str, engine: DuckDB) -> tuple[Path, Path]:
    """Return a copy of an archive's member, and the member's name. Return any other file as it is."""
    if text.head(path, 4) != b"PK\x03\x04" or not is_zipfile(path):
        return path, name
    try:
        with ZipFile(path) as archive:
            if not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
                return path, name
            members = [each.filename for each in archive.infolist() if _is_data(each.filename)]
            if len(members) != 1:
                message = f"{label} holds {listing(members, most=5) if members else 'no file'}"
                raise Fault("bad-data", message, hint="unpack it, and name the files that hold the rows")
            copy = engine.new_file()
            with archive.open(members[0]) as member, copy.open("wb") as file:
                shutil.copyfileobj(member, file)
    except (BadZipFile, EOFError, zlib.error, lzma.LZMAError):
        raise Fault("bad-data", f"{label} is damaged or cut short") from None
    except RuntimeError:
        message = f"{label} has a password, or a method of compression that cannot be read"
        raise Fault("bad-data", message, hint="unpack it first") from None
    return text.decompressed(copy, engine), Path(members[0])


def _is_data(member: str) -> bool:
    """Pass over folders, and the hidden files that macOS adds."""
    return not member.endswith("/") and not PurePosixPath(member).name.startswith(".")
