"""Start the SQL engine that a source needs, and close it when the check ends."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar

from safetyspec.core.diagnostics import Fault
from safetyspec.core.records import record
from safetyspec.core.results import Input
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import Watch
from safetyspec.models.data.formats.words import Words
from safetyspec.models.data.spark import sessions
from safetyspec.models.data.spark.engine import Spark
from safetyspec.spec.sources.recent import Recent

T = TypeVar("T")


class _Shared(NamedTuple):
    host: DuckDB
    recent: Recent


# The one database of each check that is under way, and its open files, by the stack that closes them.
_SHARED: dict[ExitStack, _Shared] = {}


def _start(resources: ExitStack, watch: Watch | None = None, host: DuckDB | None = None) -> DuckDB:
    scratch = Path(resources.enter_context(TemporaryDirectory(prefix="safetyspec-")))
    return resources.enter_context(closing(DuckDB(scratch, watch, host)))


@record
class Engines:
    """What a source needs of the check that opens it. A `label` names the source in the progress line."""

    chosen: str | None  # by the user
    resources: ExitStack
    progress: Callable[..., AbstractContextManager[object]] | None
    record: Callable[[Path | Input], None]  # lists a file or a table among the inputs of the report
    run: ExitStack | None = None  # outlasts `resources`, if several specs are checked together
    joins: bool = False  # whether several sources will be opened, which must share a connection
    _started: list[DuckDB] = field(default_factory=list)

    def require(self, engine: str, what: str) -> None:
        """Raise if the user chose another engine than the only one that can read `what`."""
        if self.chosen not in (None, engine):
            hint = "leave the engine out, and each source gets its own"
            raise Fault("wrong-engine", f"the engine {self.chosen} cannot read {what}", hint=hint)

    def duckdb(self, label: str) -> DuckDB:
        """Connect to DuckDB once, so that the sources of one distribution can be joined."""
        if not self._started:
            self._started.append(_start(self.resources, self._watch(label), self._shared.host))
        return self._started[0]

    def reuse(self, key: Hashable, words: Words, size: int, label: str, read: Callable[[DuckDB], T]) -> T:
        """Read files with DuckDB, unless another distribution of this check has just read them alike."""
        if self.joins:
            return read(self.duckdb(label))
        host, recent = self._shared
        return recent.open(
            key, words, size, self.resources, lambda own: read(_start(own, self._watch(label), host))
        )

    @property
    def _shared(self) -> _Shared:
        owner = self.run or self.resources
        if owner not in _SHARED:
            _SHARED[owner] = _Shared(_start(owner), owner.enter_context(closing(Recent())))
            owner.callback(_SHARED.pop, owner)
        return _SHARED[owner]

    def spark(self, label: str, session: Any = None) -> Spark:
        return Spark(session or sessions.session(self.resources), self._watch(label))

    def _watch(self, label: str) -> Watch | None:
        return partial(self.progress, f"reading {label}") if self.progress else None
