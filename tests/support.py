"""Checks a spec given as text, the way that the command does."""

import tempfile
import textwrap
from pathlib import Path

import yaml

from safetyspec.api.checking import check_all
from safetyspec.spec.bind.interface import Options


def check(spec, **options):
    """The report on a spec, which is YAML text or the mapping that it would be."""
    text = (
        textwrap.dedent(spec) if isinstance(spec, str) else yaml.safe_dump(spec, sort_keys=False, width=10**6)
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spec.yaml")
        path.write_text(text, encoding="utf-8")
        (report,) = check_all([path], Options(**options)).specs
    return report


def errors(report):
    return [each for each in report.diagnostics if each.level == "error"]


def results(spec, *claims):
    """The results of some claims, or of requirements given as mappings, on a spec that has none."""
    if isinstance(spec, str):
        spec = yaml.load(textwrap.dedent(spec), yaml.BaseLoader)
    report = check({**spec, "requirements": list(claims)})
    assert errors(report) == []
    return report.results


def values(spec, *expressions):
    """The value of each. A power has no known range, so no claim is refused as vacuous."""
    return [result.value for result in results(spec, *(f"({each}) ^ 1 <= 0" for each in expressions))]
