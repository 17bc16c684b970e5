"""Read the logs of Inspect, `.eval` or `.json`, and refuse one whose run did not finish."""

import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.formats import json_objects, text
from safetyspec.models.data.formats.json_objects import Object
from safetyspec.models.data.formats.nested import Stream

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:  # whose own zipfile cannot read Zstandard members
    from backports.zstd import ZstdError, zipfile

SAMPLES = "samples"
_HEADERS = ("header.json", "_journal/start.json")  # a run that crashed has only the second
_TRANSCRIPT = {"events", "events_data", "attachments", "messages", "timelines"}  # most of a log's bytes
_MOST_ABSENT = 10**7


def is_log(document: Object) -> bool:
    match document:
        case {"status": str(), "eval": {"task": _, "dataset": dict()}}:
            return True
    return False


def is_archive(path: Path, original: Path) -> bool:
    if original.suffix.lower() == ".eval":
        return True
    start = text.head(path, 64)
    return start.startswith(b"PK\x03\x04") and start[30:].startswith(b"_journal/")


def read_archive(path: Path, label: str) -> Object:
    """Read a `.eval` file as the document that its `.json` form is, with the samples left on disk."""
    with _opened(path, label) as archive:
        header = next((name for name in _HEADERS if name in archive.namelist()), None)
        document = {"status": "started", **_member(archive, header, label)} if header else {}
    if not is_log(document):
        raise Fault("bad-data", f"{label} is not a log of Inspect")
    return document | {SAMPLES: Stream(partial(_archived_samples, path, label))}


def _archived_samples(path: Path, label: str) -> Iterator[Object]:
    with _opened(path, label) as archive:
        for name in dict.fromkeys(archive.namelist()):  # a name may repeat, and reading gives the last
            if name.startswith(f"{SAMPLES}/") and name.endswith(".json"):
                yield _member(archive, name, label)


@contextmanager
def _opened(path: Path, label: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, NotImplementedError, UnicodeError):
        raise Fault("bad-data", f"{label} is damaged or cut short") from None


def _member(archive: zipfile.ZipFile, name: str, label: str) -> Object:
    found = json_objects.parse(archive.read(name).decode(), f"{name} in {label}")
    if not isinstance(found, dict):
        raise Fault("bad-data", f"{name} in {label} is not a JSON object")
    return found


def completed(log: Object, label: str, named: Collection[str], may_be_unfinished: bool) -> Object:
    """Return a log with an entry for every sample and epoch that it planned. `named` fields are kept."""
    if not may_be_unfinished:
        if log["status"] != "success":
            raise _unfinished(label, f'its status is "{log["status"]}"')
        done, total = (_field(log, "results", key) for key in ("completed_samples", "total_samples"))
        if isinstance(done, int) and isinstance(total, int) and done < total:
            raise _unfinished(label, f"it completed {done:,} of {total:,} samples")
    unread = _TRANSCRIPT.difference(named)
    return log | {SAMPLES: Stream(partial(_samples, log, label, unread, may_be_unfinished))}


def _samples(log: Object, label: str, unread: Collection[str], may_be_unfinished: bool) -> Iterator[Object]:
    seen = set()
    for sample in log.get(SAMPLES) or ():
        if not isinstance(sample, dict):
            raise Fault("bad-data", f"a sample of {label} is not a JSON object")
        name = f"sample {sample.get('id')} (epoch {sample.get('epoch')})"
        if (key := (str(sample.get("id")), str(sample.get("epoch")))) in seen:
            raise Fault("repeated-key", f"{label} has {name} twice")
        seen.add(key)
        if sample.get("invalidation"):
            if not may_be_unfinished:
                raise _unfinished(label, f"{name} was invalidated")
            sample = sample | {"scores": {}}
        yield {key: value for key, value in sample.items() if key not in unread}
    if not seen:
        raise Fault("no-rows", f"{label} holds no samples", hint="run Inspect without --no-log-samples")
    absent = _absent(log, seen, label)
    if absent and not may_be_unfinished:
        raise _unfinished(label, f"it holds {len(seen):,} of {len(seen) + len(absent):,} samples")
    yield from absent


def _absent(log: Object, seen: Collection[tuple[str, str]], label: str) -> list[Object]:
    """List the samples that the run planned and did not log, with their ids where it gives those."""
    epochs = _field(log, "eval", "config", "epochs") or 1
    ids = _field(log, "eval", "dataset", "sample_ids")
    cases = len(ids) if isinstance(ids, list) else _field(log, "eval", "dataset", "samples")
    total = _field(log, "results", "total_samples")
    if not total and isinstance(cases, int) and isinstance(epochs, int):
        total = cases * epochs
    if not isinstance(total, int) or total - len(seen) > _MOST_ABSENT:
        raise Fault("unfinished-run", f"{label} does not say how many samples its run has")
    if not (isinstance(ids, list) and isinstance(epochs, int) and len(ids) * epochs == total):
        return [{}] * (total - len(seen))
    planned = product(ids, range(1, epochs + 1))
    return [{"id": id_, "epoch": epoch} for id_, epoch in planned if (str(id_), str(epoch)) not in seen]


def _field(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _unfinished(label: str, cause: str) -> Fault:
    hint = (
        "finish it with inspect eval-retry, or add missing: unknown to bound the samples that have no score"
    )
    return Fault("unfinished-run", f"the run in {label} did not finish: {cause}", hint=hint)
