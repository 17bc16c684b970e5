"""Choose the reader of a network's file by its content."""

from safetyspec.models.network import bif
from safetyspec.models.network.published import PublishedNetwork


def parse(text: str, file: str) -> PublishedNetwork:
    """Parse BIF or XMLBIF, or raise a `Fault` that names the line of `file`."""
    if not text.lstrip().startswith("<"):
        return bif.parse(text, file)

    from safetyspec.models.network import xmlbif  # which loads expat

    return xmlbif.parse(text, file)
