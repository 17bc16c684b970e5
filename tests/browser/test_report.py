"""The HTML report in Chromium. Set SCREENSHOTS to a folder to keep a picture of each page."""

import io
import os
import shutil
from pathlib import Path

import pytest

from safetyspec.reports import RUN, Display
from tests.reports.portfolio import BRANCHES, portfolio
from tests.reports.samples import EVERYTHING, saying

pytestmark = pytest.mark.browser

MARKUP = "</style></title><script>document.body.remove()</script><img src=x.png>&amp;\"'"
WIDE, TABLET, PHONE = ({"viewport": {"width": width, "height": 900}} for width in (1280, 700, 360))
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# The lowest WCAG contrast between any visible text and the nearest background behind it.
LEAST_CONTRAST = """() => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
        .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, at) => sum + c * [0.2126, 0.7152, 0.0722][at], 0.05);
    const behind = element => {
        const colour = getComputedStyle(element).backgroundColor;
        return colour == "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
    };
    const texts = [...document.querySelectorAll(".safetyspec :not(style, title, .point *)")]
        .filter(each => [...each.childNodes].some(node => node.nodeType == Node.TEXT_NODE));
    return Math.min(...texts.map(each => {
        const style = getComputedStyle(each);
        const ratio = light(each instanceof SVGElement ? style.fill : style.color) / light(behind(each));
        return Math.max(ratio, 1 / ratio);
    }));
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    runs = {
        "portfolio": portfolio(tmp_path_factory.mktemp("portfolio")),
        "markup": portfolio(tmp_path_factory.mktemp("markup"), MARKUP),
        "network": EVERYTHING,
        "long": saying(MARKUP + "long" * 30),
    }
    folder = tmp_path_factory.mktemp("pages")
    for name, run in runs.items():
        (folder / f"{name}.html").write_text(RUN.render("html", run, Display(time="2027-01-04 09:00 UTC")))
    return folder


@pytest.fixture
def visit(browser, pages, request):
    """Open a page. Afterwards, check that it asked for nothing else and that the browser refused nothing."""
    opened, requests, complaints = [], [], []

    def open_page(name, **settings):
        page = browser.new_page(offline=True, **settings)
        page.on("request", lambda each: requests.append(each.url))
        page.on("console", lambda message: complaints.append(message.text))
        opened.append((page, (pages / f"{name}.html").as_uri()))
        page.goto(opened[-1][1])
        return page

    yield open_page
    for page, _ in opened:
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{request.node.name}.png"), full_page=True)
        page.close()
    assert (requests, complaints) == ([url for _, url in opened], [])


@pytest.mark.parametrize("name", ["portfolio", "markup", "network", "long"])
def test_nothing_sticks_out_at_any_width(visit, name):
    page = visit(name)
    for screen in (WIDE, TABLET, PHONE):
        page.set_viewport_size(screen["viewport"])
        assert page.evaluate(OVERFLOW) == 0, screen


def test_the_first_screen_has_the_models_and_the_failures(visit):
    page = visit("portfolio", **WIDE)
    assert page.locator(".models tbody tr").count() == 2
    first = page.locator(".unmet li").first
    assert "FAIL" in first.inner_text()
    assert first.bounding_box()["y"] < 900
    captions = {each.partition(",")[0] for each in page.locator(".chart figcaption").all_inner_texts()}
    assert captions == {
        "ROC curve",
        "Precision and recall",
        "Calibration",
        "Confusion matrix",
        "Distributions",
        "accuracy by band",
    }


def test_without_scripts_the_folded_groups_open(visit):
    groups = visit("portfolio", java_script_enabled=False, **WIDE).locator(".groups:has(details)").first
    assert groups.locator(".badge:visible").count() == 10
    groups.locator("summary").click()
    assert groups.locator(".badge:visible").count() == BRANCHES


@pytest.mark.parametrize("name", ["portfolio", "network"])
@pytest.mark.parametrize(("scheme", "paper"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(20, 24, 29)")])
def test_all_text_is_legible(visit, name, scheme, paper):
    page = visit(name, color_scheme=scheme, **WIDE)
    assert page.evaluate("getComputedStyle(document.querySelector('.safetyspec')).backgroundColor") == paper
    assert page.evaluate(LEAST_CONTRAST) >= 4.5


def test_it_prints_on_white_with_every_section_and_a_place_to_sign(visit):
    from pypdf import PdfReader

    page = visit("portfolio", color_scheme="dark")
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(27, 36, 48)"
    printed = page.pdf(format="A4")
    if folder := os.environ.get("SCREENSHOTS"):
        Path(folder, "printed.pdf").write_bytes(printed)
    sheets = [" ".join(each.extract_text().split()) for each in PdfReader(io.BytesIO(printed)).pages]
    assert "the gate is closed" in sheets[0]
    assert all(word in " ".join(sheets) for word in ("References", "Methods", "Inputs", "30 more groups"))
    assert "Signature" in sheets[-1]
    assert "2027-01-04" in sheets[-1]


def test_markup_in_names_stays_text(visit):
    plain, marked = (visit(name, bypass_csp=True, **WIDE) for name in ("portfolio", "markup"))
    kinds = "[...new Set([...document.querySelectorAll('*')].map(each => each.tagName))].sort()"
    assert marked.evaluate(kinds) == plain.evaluate(kinds)
    for place in (".models", ".unmet", "h2", "dl", "h4", ".group", ".histograms", ".waivers", ".references"):
        assert MARKUP in marked.locator(place).first.text_content(), place
