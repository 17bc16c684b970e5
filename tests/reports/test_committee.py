"""What a committee reads: the summary, the tables, and requirements with many groups."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from safetyspec.core.changes import Change, Diff
from safetyspec.core.results import Run
from safetyspec.reports import RUN, Display, tables
from safetyspec.reports.changes import DIFF
from safetyspec.reports.html import fragment
from tests.reports.samples import ACCURATE, ADVISORY, RARE_HARM, RECALL, WAIVED, WAIVER, result, run


def shown(format, found, **view):
    return RUN.render(format, found, Display(**view))


def groups(count, failing, id="finds"):
    """Results whose value falls with the group's number, so that the last are the worst."""
    return [
        result(
            id,
            "recall >= 0.5",
            "fail" if number >= count - failing else "pass",
            group={"branch": f"b{number}"},
            value=0.5 + (count - failing - number - 0.5) / count / 2,
            bounds=((">=", 0.5),),
            headline="0.512 (41 of 80), at least 0.411 at 95%",
            description="Each branch finds its defaults.",
            reasons=(f"about {number:,} rows like these would settle it",),
            cautions=(f"recall leaves out {number:,} rows with a missing cell",)
            + ("skipped for having under 5 rows: branch = tiny (3)",) * (number == count - 1),
        )
        for number in range(count)
    ]


@pytest.mark.parametrize("failing", [0, 1, 2000])
def test_two_thousand_groups_are_short_and_keep_the_worst(failing):
    found = run(*groups(2000, failing))
    terminal, markdown = shown("terminal", found), shown("markdown", found)
    assert len(terminal.splitlines()) <= 80
    assert len(markdown) <= 6000
    for text in (terminal, markdown):
        assert re.findall(r"branch = b(\d+)\\?]", text) == [str(number) for number in range(1999, 1989, -1)]
        assert f"1,990 more groups: 1,990 {'failed' if failing > 10 else 'passed'}" in text
        assert (text.count("leaves out"), text.count("skipped for")) == (1, 1)


def test_verbose_shows_every_group():
    assert shown("terminal", run(*groups(50, 1)), verbosity=1).count("branch = b") == 50


def test_html_folds_the_others_and_never_the_only_failure():
    results = groups(300, 0)
    results[150] = replace(results[150], verdict="fail", value=None)
    root = ElementTree.fromstring(fragment(run(*results)))
    assert root.find(".//div[@class='group']/span").text == "branch = b150"
    assert len(root.findall(".//details//tbody/tr")) == 290


@pytest.mark.parametrize("verbosity", [0, 1])
def test_markdown_stays_under_its_limit_and_says_what_it_left_out(verbosity):
    many = [replace(ADVISORY, id=f"advice{number}") for number in range(2000)]
    text = shown("markdown", run(*many, replace(RARE_HARM, headline="<" * 10**5)), verbosity=verbosity)
    assert 55_000 < len(text) <= 60_000
    assert text.index("rare-harm") < text.index("advice0")
    left_out = int(re.search(r"Left out.*: ([\d,]+) rows", text)[1].replace(",", ""))
    assert left_out >= 2000 - text.count("| advice") > 0


def test_a_long_diff_stays_under_the_limit_too():
    changes = tuple(Change(f"r{number}", "weaker", "was removed", "spec.yaml", 1) for number in range(9000))
    text = DIFF.render("markdown", Diff(changes), Display())
    assert len(text) <= 60_000
    assert "Left out" in text


def of_policy(found, entry, file="policy.yaml"):
    return replace(found, id=f"{entry}/{found.id}", span=found.span._replace(file=file, policy=entry))


TWO_MODELS = Run(
    (
        replace(run(of_policy(WAIVED, "credit"), of_policy(RECALL, "credit")).specs[0], name="Cards"),
        replace(
            run(ACCURATE, of_policy(RECALL, "std", "b/../policy.yaml"), RARE_HARM).specs[0],
            name="Loans",
            path="b/loans.yaml",
        ),
    )
)


def test_models_share_a_column_whatever_they_call_the_policy():
    ((header, rows),) = tables.models(TWO_MODELS)
    assert len(header) == 4
    assert [list(map(str, row)) for row in rows] == [
        ["Cards", "inconclusive", "fail (waived)", "inconclusive"],
        ["Loans", "fail", "–", "inconclusive"],
    ]


def test_the_summary_has_failures_then_the_inconclusive_then_the_waived_with_their_models():
    wanted = [("fail", "Loans"), ("inconclusive", "Cards"), ("inconclusive", "Loans"), ("fail", "Cards")]
    items = ElementTree.fromstring(fragment(TWO_MODELS)).findall("header/ul/li")
    assert [(item[0].text[2:], item.find(".//small").text) for item in items] == wanted
    assert re.findall(r"(?m)^\| \S+ (\w+) \| (Cards|Loans) \|", shown("markdown", TWO_MODELS)) == wanted


def test_a_clause_leads_to_the_worst_verdict_of_each_requirement():
    cited = (replace(each, references=("4.1",)) for each in (*groups(3, 1), ACCURATE))
    rows = tables.references(run(*cited).specs[0]).rows
    assert [tuple(map(str, row)) for row in rows] == [("4.1", "finds", "fail"), ("4.1", "accurate", "pass")]


def test_each_waiver_of_a_requirement_has_its_own_row_and_status():
    def waived(found, applied=False, **terms):
        return replace(
            found, waived=applied, waiver=replace(WAIVER, group=tuple(found.group.items()), **terms)
        )

    passed, first, second, third = groups(4, 3)
    results = (
        waived(passed),
        waived(first, applied=True),
        waived(second, condition="recall >= 0.4"),
        waived(third, until=WAIVER.until.replace(year=2001)),
    )
    assert [row[1:3] for row in tables.waivers(run(*results).specs[0]).rows] == [
        ("branch = b0", "not needed"),
        ("branch = b1", "applied"),
        ("branch = b2; while recall >= 0.4", "its condition is not met"),
        ("branch = b3", "expired"),
    ]
