"""Render JUnit XML: a suite per spec and a test per result. It fails exactly when the gate is closed."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from safetyspec.core.results import Run, SpecReport
from safetyspec.reports import Display, wording
from safetyspec.reports.escaping import plain, without_line_commands


class Case(NamedTuple):
    name: str
    outcome: str | None  # the name of its element; a pass has none
    kind: str
    lines: list[str]


def render(run: Run, display: Display) -> str:
    root = Element("testsuites", name="safetyspec")
    root.extend(_suite(spec, display) for spec in run.specs)
    root.attrib |= _counts(root)
    indent(root)
    document = without_line_commands(tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _counts(element: Element) -> dict[str, str]:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error"}
    return {name: str(len(element.findall(f".//{tag}"))) for name, tag in tags.items()}


def _suite(spec: SpecReport, display: Display) -> Element:
    path = plain(spec.path) or "safetyspec"
    suite = Element("testsuite", name=plain(spec.name or path))
    taken: Counter[str] = Counter()
    for name, outcome, kind, lines in list(_cases(spec, display)) or [Case("spec", None, "pass", [])]:
        taken[name] += 1
        while taken[name] > 1:  # GitLab keeps only one of two tests with the same name
            taken[name := f"{name} ({taken[name]})"] += 1
        case = SubElement(suite, "testcase", name=name, classname=path)
        # Jenkins shows the message, and GitLab the text.
        attributes = {"message": "; ".join(lines), "type": kind} if outcome else {}
        SubElement(case, outcome or "system-out", attributes).text = "\n".join(lines)
    suite.attrib |= _counts(suite) | {"skipped": str(len(suite.findall(".//skipped")))}
    return suite


def _cases(spec: SpecReport, display: Display) -> Iterator[Case]:
    for found in spec.diagnostics:
        outcome = "error" if found.level == "error" else "failure"
        line = ": ".join(filter(None, (wording.place(found, spec.path), wording.sentence(found))))
        closes = wording.closes(found, spec.strict)
        # Not the bare code for a type: the XML reader of Rails, and so GitLab, refuses type="yaml".
        label = f"{found.level}[{found.code}]"
        yield Case(label, outcome if closes else "skipped", label, [plain(line)])
    # A skipped test counts as green, so what is inconclusive must be an error.
    outcomes = {"pass": None, "fail": "failure", "inconclusive": "error"}
    for title, result in wording.titled(spec):
        shown = "skipped" if wording.excuse(result, spec.strict) else outcomes[result.verdict]
        yield Case(
            plain(title), shown, result.verdict, wording.account(result, spec.strict, display.verbosity > 0)
        )
