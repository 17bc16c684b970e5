"""Tie a report to the git commit that holds its inputs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from safetyspec.api.discovery import repository_of
from safetyspec.core.diagnostics import Fault
from safetyspec.core.files import real
from safetyspec.core.results import Provenance, SpecReport


def with_provenance(reports: Sequence[SpecReport]) -> tuple[SpecReport, ...]:
    """Add the commit of each spec's repository. Without one, or if git cannot tell, leave it None."""
    roots = [repository_of(real(Path(report.path))) if report.inputs else None for report in reports]
    found = list(reports)
    for root in dict.fromkeys(filter(None, roots)):
        from safetyspec.api.git import Commit

        with suppress(Fault):
            if (head := Commit.head(root)) is None:
                continue
            for index in (index for index, each in enumerate(roots) if each == root):
                files = (Path(each.path) for each in found[index].inputs if each.bytes is not None)
                modified = not all(map(head.has_unchanged, files))
                found[index] = replace(found[index], provenance=Provenance(head.id, modified))
    return tuple(found)
