"""Read what a main source and a joined one share: the value of `data`, and column names."""

from safetyspec.core.diagnostics import closest
from safetyspec.spec.draft import Source
from safetyspec.spec.read.forms import Fields
from safetyspec.spec.read.shapes import scalar
from safetyspec.spec.sources.catalog import CatalogTable
from safetyspec.spec.sources.database import DatabaseTable, refuse_address
from safetyspec.spec.sources.files import Files
from safetyspec.syntax.nodes import Entries, Node, Scalar


def source(node: Node) -> Source:
    """Choose the kind of source by the shape of the value of `data`, and read it."""
    refuse_address(node)
    if not isinstance(node, Entries):
        return Files.read(node)
    in_database = any(closest(key.text, ("database", "db")) for key, _ in node.entries)
    return (DatabaseTable if in_database else CatalogTable).read(node)


def column(node: Node) -> Scalar:
    name = scalar(node, "a column's name")
    return Scalar(name.text.strip().removeprefix("`").removesuffix("`"), name.span)


def check_layout(fields: Fields) -> None:
    """Refuse the keys of a file's layout beside a source that is no file."""
    if chosen := fields.found.get("data"):
        for name in Files.keys:
            if name not in chosen.keys:
                fields.refuse(name, f'"{name}" cannot go with {chosen.noun}', f"it is for {Files.noun}")
