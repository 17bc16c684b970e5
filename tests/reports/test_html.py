import re
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from safetyspec.reports import RUN, Display
from safetyspec.reports.html import fragment
from tests.reports.samples import (
    ACCURATE,
    BY_GENDER,
    EVERYTHING,
    MARKUP,
    NO_PROXY,
    RARE_HARM,
    RECALL,
    RUNS,
    run,
    saying,
)


def tree(found):
    return ElementTree.fromstring(fragment(found))


def having(root, kind):
    return [element for element in root.iter() if element.get("class") == kind]


def share(element, attribute):
    return float(element.get(attribute).removesuffix("%"))


@pytest.mark.parametrize("found", RUNS.values(), ids=RUNS)
def test_the_page_stands_alone_and_gives_the_verdict_first(found):
    page = RUN.render("html", found, Display())
    assert not re.search(r"<(script|link|img|iframe)|@import|href=|src=|url\((?!#)|https?:", page)
    assert not re.search(r'(?<!label)="-?(nan|inf)', page)
    assert ("Sign-off" in page) == (found.command == "check" and found.verdict != "error")
    assert tree(found).find("header//strong").text.lower().startswith(found.verdict)


@pytest.mark.parametrize("text", [*MARKUP, '"><b onclick="x'])
def test_text_stays_text(text):
    root = tree(saying(text))
    assert [element.tag for element in root.iter()] == [element.tag for element in tree(saying("a")).iter()]
    assert root.find(".//h4").text == text


def test_a_notebook_is_not_restyled():
    root = tree(EVERYTHING)
    css = re.sub(r"/\*.*?\*/|\([^()]*\)", "", root.find("style").text)
    selectors = [part.strip() for rule in re.findall(r"([^{}]+)\{", css) for part in rule.split(",")]
    assert root.get("class") == "safetyspec"
    assert all(selector.startswith((".safetyspec", "@container", "@media")) for selector in selectors)


@pytest.mark.parametrize("result", [ACCURATE, RARE_HARM, RECALL], ids=lambda result: result.id)
def test_a_value_is_drawn_to_scale_and_is_hatched_only_beyond_its_bound(result):
    (gauge,) = having(tree(run(result)), "gauge")
    ends = (span.text for span in gauge.findall("span"))
    low, high = (float(end[:-1]) / 100 if end.endswith("%") else float(end) for end in ends)
    (dot,), (bound,), (outside,) = (having(gauge, kind) for kind in ("value", "bound", "outside"))
    (spread,) = having(gauge, "range" if result.range else "whisker")
    drawn = (
        share(dot, "cx"),
        share(bound, "x1"),
        share(spread, "x"),
        share(spread, "x") + share(spread, "width"),
    )
    wanted = result.value, result.bounds[0][1], *(result.range or result.interval)
    assert [low + (high - low) * at / 100 for at in drawn] == pytest.approx(wanted, rel=1e-3)
    assert (0 <= share(dot, "cx") - share(outside, "x") <= share(outside, "width")) == (
        result.verdict == "fail"
    )


def test_a_narrow_band_is_drawn_wide_enough_to_see():
    banded = replace(ACCURATE, value=0.4485, range=None, bounds=((">=", 0.44845), ("<=", 0.44855)))
    root = tree(run(banded))
    lower, upper = (share(bound, "x1") for bound in having(having(root, "gauge")[0], "bound"))
    assert upper - lower > 15


def test_groups_are_bars_on_one_scale():
    female, male = (share(bar, "width") for bar in having(tree(run(*BY_GENDER)), "amount"))
    assert female / male == pytest.approx(0.12 / 0.26, rel=1e-3)


def test_harms_lie_on_their_side_of_the_threshold():
    root = tree(EVERYTHING)
    (above,), (within,), (threshold,) = (having(root, kind) for kind in ("point above", "point", "threshold"))
    assert share(above[0], "cy") < share(threshold, "y1") < share(within[0], "cy")
    assert share(above[0], "cx") < share(within[0], "cx")


@pytest.mark.parametrize("bystanders", [1, 5000])
def test_the_open_path_is_marked(bystanders):
    path = NO_PROXY.evidence["path"]
    graph = {path[0]: (), **{child: (parent,) for parent, child in pairwise(path)}}
    graph |= {f"n{number}": (path[0],) for number in range(bystanders)}
    root = tree(run(NO_PROXY, graphs={"lending": graph}))
    assert {node.find("text").text for node in having(root, "node open")} == set(path)
    assert (len(having(root, "edge open")), len(having(root, "edge"))) == (3, bystanders == 1)
