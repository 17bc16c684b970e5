"""Build HTML in which text cannot become markup: whatever is not `Html` already is escaped."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TypeAlias

from safetyspec.reports.escaping import plain

Content: TypeAlias = str | Iterable["Content"] | None

SIGNS = {"pass": "✓", "fail": "✕", "inconclusive": "?", "error": "!"}


class Html(str):
    """Markup that is safe as it stands."""


def joined(content: Content) -> Html:
    if isinstance(content, str):
        return content if isinstance(content, Html) else Html(escape(plain(content), quote=False))
    return Html("".join(map(joined, content or ())))


def tag(selector: str, *content: Content, **attributes: str | float) -> Html:
    """Build an element from `name.class.class`. An underscore in an attribute's name becomes a hyphen."""
    name, *classes = selector.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    listed = "".join(
        f' {key.replace("_", "-")}="{escape(plain(value)) if isinstance(value, str) else round(value, 2)}"'
        for key, value in attributes.items()
    )
    return Html(f"<{name}{listed}>{joined(content)}</{name}>")


def badge(verdict: str, gating: bool = True) -> Html:
    """Show a verdict as a sign, a word and a fill, so that it reads without colour."""
    return tag(f"span.badge.{verdict}" + ".excused" * (not gating), f"{SIGNS[verdict]} {verdict}")


def table(kind: str, header: Sequence[str], rows: Iterable[Sequence[Content]]) -> Html:
    """Build a table whose cells carry their headings, which a narrow page shows beside them."""
    head = tag("tr", (tag("th", name, scope="col") for name in header))
    body = (
        tag("tr", (tag("td", cell, data_heading=name) for name, cell in zip(header, row, strict=True)))
        for row in rows
    )
    return tag(f"table.{kind}", tag("thead", head), tag("tbody", body))
