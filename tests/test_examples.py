"""Every example runs: the specs, and those in the README and the manual."""

import re
import runpy
from pathlib import Path

import pytest

from safetyspec.api.checking import check_all, lint_all
from safetyspec.spec.bind.outline import Options
from tests.support import check, errors

ROOT = Path(__file__).parents[1]
SPECS = sorted((ROOT / "specs").rglob("*.yaml"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
TRANSCRIPTS = runpy.run_path(ROOT / "docs" / "transcripts.py")
WHOLE_SPECS = [
    pytest.param(text, id=f"{page.name}-{number}")
    for page in PAGES
    if page not in TRANSCRIPTS["PAGES"]
    for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.S), 1)
    if re.search(r"^(distributions|possibilities):", text, re.M) and "requirements:" in text
]


@pytest.mark.parametrize("path", SPECS, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_spec_passes_strictly_unless_its_name_says_that_it_fails(path):
    run = check_all([path], Options(), strict=True)
    assert run.verdict == ("fail" if path.name.startswith("failing") else "pass")
    assert run.specs[0].diagnostics == ()


@pytest.mark.parametrize("text", WHOLE_SPECS)
def test_a_spec_in_the_manual_is_checked_or_is_linted_if_it_names_a_file(text, tmp_path):
    if re.search(r"\bdata:", text):
        (tmp_path / "spec.yaml").write_text(text, encoding="utf-8")
        assert errors(lint_all([tmp_path / "spec.yaml"], Options()).specs[0]) == []
    else:
        assert errors(check(text)) == []


@pytest.mark.parametrize("page", TRANSCRIPTS["PAGES"], ids=lambda page: page.name)
def test_the_output_in_a_page_is_real(page):
    assert TRANSCRIPTS["refreshed"](page) == page.read_text("utf-8"), "run `make docs`"


def test_the_reference_is_that_of_the_registry():
    reference = runpy.run_path(ROOT / "docs" / "reference.py")
    assert reference["page"]() == reference["PAGE"].read_text("utf-8"), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def headings(path):
        titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in headings(target), f"{name}#{anchor}"
