"""Every example runs: the specs, and those in the README and the manual."""

import re
import runpy
from pathlib import Path

import pytest

from safetyspec.api.checking import check_all
from safetyspec.api.discovery import find_specs
from safetyspec.spec.bind.interface import Options

ROOT = Path(__file__).parents[1]
SPECS = find_specs([ROOT / "specs"])
TRANSCRIPTS = runpy.run_path(ROOT / "docs" / "transcripts.py")
PAGES = TRANSCRIPTS["PAGES"]


@pytest.mark.parametrize("path", SPECS, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_spec_passes_strictly_unless_its_name_says_that_it_fails(path):
    run = check_all([path], Options(), strict=True)
    assert run.verdict == ("fail" if path.name.startswith("failing") else "pass")
    assert run.specs[0].diagnostics == ()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_in_a_page_run_and_their_output_is_real(page):
    assert TRANSCRIPTS["refreshed"](page) == page.read_text("utf-8"), "run `make docs`"


@pytest.mark.parametrize(
    "block",
    [
        "yaml\nvalues: {a: 1}\nrequirements: [a > 2]",
        "yaml\nvaraibles: [a]",
        "yaml\nscript:\n  - safetyspec check --bogus",
        "sh\nsafetyspec lint absent.yaml",
        "text\nPASS  made up",
    ],
)
def test_a_broken_example_is_noticed(block, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```{block}\n```\n")
    with pytest.raises(AssertionError):
        TRANSCRIPTS["refreshed"](page)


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
