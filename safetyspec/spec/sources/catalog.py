"""Open `data: {table: risk.predictions}`: a table in Spark's catalog."""

from typing import TYPE_CHECKING, Self

from safetyspec.spec.draft import Source
from safetyspec.spec.read.forms import Fields, Form, Key
from safetyspec.spec.read.shapes import scalar
from safetyspec.syntax.nodes import Node

if TYPE_CHECKING:
    from safetyspec.models.data.formats.layout import Hints
    from safetyspec.models.data.source import DataSource
    from safetyspec.spec.sources.engines import Engines

_TABLE = Key(scalar, "A table in Spark's catalog.", "risk.predictions", "file files path", required=True)
_FILE_ADVICE = 'the file goes right after "data": data: predictions.csv'
CATALOG = Form('"data"', {"table": _TABLE}, advice=dict.fromkeys(("file", "files", "path"), _FILE_ADVICE))


class CatalogTable(Source):
    noun = "a table of the catalog"

    @classmethod
    def read(cls, node: Node) -> Self:
        return cls((Fields(CATALOG, node).finish()["table"],))

    def open(self, hints: "Hints", engines: "Engines") -> "DataSource":
        from safetyspec.models.data.source import DataSource
        from safetyspec.models.data.spark import tables

        name = self.names[0].text
        label = f"table {name}"
        engines.require("spark", "a table of Spark's catalog")
        spark = engines.spark(label)
        return DataSource(spark, label, [tables.open_table(name, label, spark)])
