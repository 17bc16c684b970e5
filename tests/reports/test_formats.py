"""Each format, read back by a parser of its own, says what the run found and keeps users' text as text."""

import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pytest
from markdown_it import MarkdownIt

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.reports import RUN, Display
from safetyspec.reports.json import document
from safetyspec.reports.schema import report_schema
from tests.reports.samples import ACCURATE, ADVISORY, EVERYTHING, MARKUP, RARE_HARM, RUNS, run, saying

every_run = pytest.mark.parametrize("found", RUNS.values(), ids=RUNS)


def shown(format, found, **view):
    return RUN.render(format, found, Display(**view))


def sarif(found, **view):
    return json.loads(shown("sarif", found, **view))["runs"][0]


@pytest.mark.parametrize("format", RUN.renderers)
def test_control_characters_never_reach_the_reader(format):
    text = shown(format, RUNS["controls"], verbosity=1)
    assert all(line.isprintable() for line in text.split("\n"))
    assert not re.search(r"^::error::forged", text, re.MULTILINE)


@every_run
def test_json_is_strict_and_has_exactly_the_fields_of_its_schema(found):
    def closed(schema):
        if not isinstance(schema, dict):
            return schema
        inner = {key: closed(value) for key, value in schema.items()}
        return inner | ({"additionalProperties": False} if "required" in schema else {})

    report = json.loads(shown("json", found), parse_constant=pytest.fail)
    jsonschema.Draft202012Validator(closed(report_schema())).validate(report)
    assert report == document(found)
    assert report["verdict"] == found.verdict


def test_the_report_schema_is_a_schema_that_refuses_something():
    jsonschema.Draft202012Validator.check_schema(report_schema())
    report = document(EVERYTHING)
    report["specs"][0]["results"][0]["value"] = "high"
    assert not jsonschema.Draft202012Validator(report_schema()).is_valid(report)


def test_json_spells_what_it_has_no_number_for():
    odd = replace(ACCURATE, value=np.float64("nan"), range=(-np.inf, np.float64("inf")), rows=np.int64(3))
    result = json.loads(shown("json", run(odd)))["specs"][0]["results"][0]
    assert (result["value"], result["range"], result["rows"]) == (None, ["-inf", "inf"], 3)


@every_run
def test_junit_is_red_exactly_when_the_gate_is_closed(found):
    root = ElementTree.fromstring(shown("junit", found).encode())
    red = root.findall(".//failure") + root.findall(".//error")
    assert bool(red) == (found.verdict != "pass")
    for counted in ([root], root.findall("testsuite")):
        assert sum(int(each.get("failures")) + int(each.get("errors")) for each in counted) == len(red)
    assert all(element.text and element.get("message") for element in red)
    names = [(case.get("classname"), case.get("name")) for case in root.iter("testcase")]
    assert len(set(names)) == len(names) == int(root.get("tests")) > 0


@pytest.mark.parametrize(
    ("name", "element"), [("failing", "failure"), ("inconclusive", "error"), ("waived", "skipped")]
)
def test_junit_outcomes(name, element):
    assert ElementTree.fromstring(shown("junit", RUNS[name])).find(".//testcase[2]")[0].tag == element


def test_junit_names_stay_apart_however_they_are_numbered():
    found = run(*(replace(RARE_HARM, id=id) for id in ("a", "a (2)", "a", "a", "a (3)")))
    assert (
        len({case.get("name") for case in ElementTree.fromstring(shown("junit", found)).iter("testcase")})
        == 5
    )


def test_junit_has_no_type_that_gitlab_refuses():
    root = ElementTree.fromstring(shown("junit", RUN.failure(Diagnostic("error", "yaml", "broken"))))
    assert root.find(".//error").get("type") == "error[yaml]"


@every_run
def test_code_hosts_get_an_error_exactly_when_the_gate_is_closed(found):
    log = sarif(found)
    levels = [item["level"] for item in log["results"] + log["invocations"][0]["toolExecutionNotifications"]]
    lines = shown("github", found).splitlines()
    assert all(re.fullmatch(r"::(error|warning|notice) \w+=[^:,]*(,\w+=[^:,]*)*::.+", line) for line in lines)
    assert levels.count("error") == sum(line.startswith("::error") for line in lines)
    assert ("error" in levels) == (found.verdict != "pass")
    rules = [rule["id"] for rule in log["tool"]["driver"]["rules"]]
    assert sorted(rules) == sorted({result["ruleId"] for result in log["results"]})


@pytest.mark.parametrize("name", ["passing", "waived"])
def test_sarif_opens_no_alert_for_what_passed_or_is_waived(name):
    log = sarif(RUNS[name])
    assert log["results"] == []
    assert len(log["invocations"][0]["toolExecutionNotifications"]) == (name == "waived")


@pytest.mark.parametrize(("name", "successful"), [("failing", True), ("broken", True), ("misused", False)])
def test_a_sarif_run_is_unsuccessful_only_if_it_reached_no_spec(name, successful):
    assert sarif(RUNS[name])["invocations"][0]["executionSuccessful"] is successful


def test_sarif_keeps_to_its_limit_and_loses_no_requirement(monkeypatch):
    monkeypatch.setattr("safetyspec.reports.sarif.MOST_RESULTS", 3)
    groups = (replace(RARE_HARM, group={"g": str(number)}) for number in range(9))
    log = sarif(run(ADVISORY, *groups, replace(RARE_HARM, id="last")))
    assert [each["ruleId"] for each in log["results"]] == ["rare-harm", "rare-harm", "last"]
    assert log["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"].endswith(": 8 results")


@pytest.mark.parametrize(
    ("file", "uri"),
    [
        ("a b.yaml", "models/a%20b.yaml"),
        ("../top.yaml", "top.yaml"),
        ("/repo/x.yaml", "x.yaml"),
        ("/elsewhere/x.yaml", "file:///elsewhere/x.yaml"),
    ],
)
def test_sarif_paths_start_at_the_repository(file, uri):
    found = run(replace(RARE_HARM, span=RARE_HARM.span._replace(file=file)))
    (result,) = sarif(found, folder="/repo/models", repository="/repo")["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": 11, "startColumn": 14, "endColumn": 27},
    }


def test_sarif_descriptions_are_as_short_as_github_wants():
    (rule,) = sarif(run(replace(RARE_HARM, id="{}" * 900)))["tool"]["driver"]["rules"]
    assert len(rule["shortDescription"]["text"]) <= 1024


@pytest.mark.parametrize(("target", "uri"), [("real.yaml", "real.yaml"), ("../outside.yaml", "link.yaml")])
def test_a_link_is_shown_as_its_file_in_the_repository(tmp_path, target, uri):
    (tmp_path / "link.yaml").symlink_to(target)
    found = run(replace(RARE_HARM, span=RARE_HARM.span._replace(file="link.yaml")))
    assert f"file={uri}," in shown("github", found, folder=str(tmp_path), repository=str(tmp_path))


def test_sarif_messages_hold_no_placeholder_or_link():
    assert "{{0}} [a] (b)" in sarif(saying("{0} [a](b)"))["results"][0]["message"]["text"]


def test_an_annotation_escapes_its_properties_and_its_message():
    first = shown("github", run(replace(RARE_HARM, id="a:b,50%"))).splitlines()[0]
    assert first == (
        "::error file=specs/lending.yaml,line=11,col=14,endColumn=27,title=a%3Ab%2C50%25"
        "::fail: P(harm) <= 1%25%0A1.6%25%0Aworst world: default_rate = 8%25"
    )


@pytest.mark.parametrize("text", [*MARKUP, "a\\|b", "~~x~~", "$x$", "__x__ a_b", "<!-- x", "![a](b)"])
def test_markdown_renders_back_to_the_text(text):
    page = MarkdownIt().enable(["table", "strikethrough"]).render(shown("markdown", saying(text)))
    root = ElementTree.fromstring(f"<div>{page.replace('<br>', '<br/>')}</div>")
    structure = "div h2 h3 p table thead tbody tr th td br code strong details summary"
    assert {element.tag for element in root.iter()} <= set(structure.split())
    cells = ["".join(cell.itertext()) for cell in root.findall("table")[0].find("tbody/tr")]
    assert cells == ["❌ fail", text, f"P({text}) <= 1", text * 3]
