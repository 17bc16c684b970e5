"""`from` with `per`: the units of another distribution, which the binder aggregates."""

from dataclasses import field
from typing import TYPE_CHECKING

from safetyspec.core.records import record
from safetyspec.spec.draft import Source

if TYPE_CHECKING:
    from safetyspec.models.data.formats.layout import Hints
    from safetyspec.models.data.source import DataSource
    from safetyspec.spec.sources.engines import Engines


@record
class Parent(Source):
    """The units of another distribution, whose name is its only one."""

    aggregated: "DataSource | None" = field(default=None, compare=False)

    noun = '"per"'

    def open(self, hints: "Hints", engines: "Engines") -> "DataSource":
        assert self.aggregated is not None
        return self.aggregated
