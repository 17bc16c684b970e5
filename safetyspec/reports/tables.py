"""Build the tables that formats share: models, references, definitions, methods, inputs, waivers."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from safetyspec.core.diagnostics import listing
from safetyspec.core.figures import assignments, confidence_level, counted
from safetyspec.core.results import Input, Provenance, Result, Run, SpecReport, Waiver
from safetyspec.reports.requirements import GateStatus

POLICY_COLUMNS = 5  # of one table of models, so that it fits a printed page


class Code(str):
    """Text to set in a fixed-width font."""


Cell: TypeAlias = str | GateStatus


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def model_names(run: Run) -> dict[str, str]:
    """Map the path of each spec to its name, with the path beside a name that two specs have."""
    uses = Counter(spec.name for spec in run.specs)
    return {
        spec.path: f"{spec.name} ({spec.path})"
        if spec.name and uses[spec.name] > 1
        else spec.name or spec.path
        for spec in run.specs
    }


def _of_policies(spec: SpecReport) -> dict[tuple[str, str], list[Result]]:
    """Gather results by the file of their policy and their id in it, whatever name it is included under."""
    found: dict[tuple[str, str], list[Result]] = {}
    for result in spec.results:
        if policy := result.span.policy:
            key = os.path.normpath(result.file), result.id.removeprefix(f"{policy}/")
            found.setdefault(key, []).append(result)
    return found


def models(run: Run) -> list[Table]:
    """Set the specs against their verdicts, and against each requirement of a policy that several share."""
    specs = [spec for spec in run.specs if spec.path]
    if len(specs) < 2:
        return []
    names, policies = model_names(run), [_of_policies(spec) for spec in specs]
    users = Counter(file for each in policies for file in {file for file, _ in each})
    shared = {key: results[0].id for each in policies for key, results in each.items() if users[key[0]] > 1}
    keys, tables = list(shared), []
    for start in range(0, len(keys) or 1, POLICY_COLUMNS):
        columns = keys[start : start + POLICY_COLUMNS]
        rows: list[list[Cell]] = [
            [
                names[spec.path],
                GateStatus(spec.verdict),
                *(GateStatus.of(own[key], spec.strict) if key in own else "–" for key in columns),
            ]
            for spec, own in zip(specs, policies, strict=True)
        ]
        tables.append(Table(["model", "verdict", *(shared[key] for key in columns)], rows))
    return tables


def appendices(spec: SpecReport) -> Iterator[tuple[str, Table, Sequence[str]]]:
    """Yield the tables that end a spec's report, each with its heading and its notes."""
    yield "References", references(spec), ()
    yield "Definitions", definitions(spec), ()
    yield "Methods", methods(spec), spec.assumptions
    yield "Inputs", Table(("input", "size", "SHA-256"), [_input(each) for each in spec.inputs]), ()


def references(spec: SpecReport) -> Table:
    """Lead from each clause to the requirements that answer to it, and to their verdicts."""
    found: dict[str, dict[str, list[Result]]] = {}
    for result in spec.results:
        for clause in result.references:
            found.setdefault(clause, {}).setdefault(result.id, []).append(result)
    rows = [
        (clause, id, GateStatus.of(results, spec.strict))
        for clause, requirements in found.items()
        for id, results in requirements.items()
    ]
    return Table(("clause", "requirement", "verdict"), rows)


def definitions(spec: SpecReport) -> Table:
    return Table(
        ("term", "distribution", "meaning"),
        [(each.term, each.under or "–", each.meaning) for each in spec.definitions],
    )


def methods(spec: SpecReport) -> Table:
    """List each method and confidence level with the requirements that used it."""
    found: dict[tuple[str, float | None], dict[str, None]] = {}
    for result in spec.results:
        found.setdefault((result.method, result.confidence), {})[result.id] = None
    names = {"exact": "computed directly", "none": "no bound could be had"}
    rows = [
        (
            names.get(method, method),
            "–" if level is None else confidence_level(level),
            listing(ids, most=30),
        )
        for (method, level), ids in found.items()
    ]
    return Table(("method", "confidence", "requirements"), rows)


def _input(read: Input) -> tuple[str, ...]:
    if read.bytes is None:
        return read.path, counted(read.rows or 0, "row"), "none: it is a table"
    return read.path, counted(read.bytes, "byte"), Code(read.sha256) if read.sha256 else "not hashed"


def waivers(spec: SpecReport) -> Table:
    """List each waiver of each requirement, with what it did in this run."""
    found: dict[tuple[str, Waiver], list[Result]] = {}
    for result in spec.results:
        if result.waiver:
            found.setdefault((result.id, result.waiver), []).append(result)
    rows = [
        (
            id,
            "; ".join(_scope(waiver)),
            _status(waiver, results),
            str(waiver.until),
            waiver.owner or "–",
            waiver.reason,
        )
        for (id, waiver), results in found.items()
    ]
    return Table(("requirement", "covers", "status", "until", "owner", "reason"), rows)


def _scope(waiver: Waiver) -> Iterator[str]:
    yield assignments(dict(waiver.group)) or "every result"
    if waiver.condition:
        yield f"while {waiver.condition}"


def _status(waiver: Waiver, results: Sequence[Result]) -> str:
    unmet = [result for result in results if result.verdict != "pass"]
    applied = sum(result.waived for result in unmet)
    if not waiver.in_force:
        return "expired"
    if not unmet:
        return "not needed"
    if applied < len(unmet):
        return f"applied to {applied:,} of {len(unmet):,}" if applied else "its condition is not met"
    return "applied" if applied == 1 else f"applied to {counted(applied, 'result')}"


def commit(provenance: Provenance) -> str:
    state = (
        "some inputs differ from it or are not in it" if provenance.modified else "it holds every input file"
    )
    return f"{provenance.commit} ({state})"
