"""Word the phrases that several formats share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.figures import assignments, counted, figure
from safetyspec.core.results import HarmSummary, Result, Run, SpecReport, Waiver
from safetyspec.reports.escaping import plain

HARM_COLUMNS = ("harm", "cost", "threshold", "P(when)", "P(harm)", "risk")


def titled(spec: SpecReport) -> Iterator[tuple[str, Result]]:
    """Pair each result with a title that tells it apart, such as `recall [under live, gender = female]`."""
    places = Counter(id for id, _ in {(result.id, result.under) for result in spec.results})
    for result in spec.results:
        parts = [f"under {result.under}"] if places[result.id] > 1 else []
        if result.group:
            parts.append(group_of(result))
        yield (f"{result.id} [{', '.join(parts)}]" if parts else result.id), result


def group_of(result: Result) -> str:
    return result.group_text or assignments(result.group or {})


def _terms(waiver: Waiver) -> str:
    owner = f" ({waiver.owner})" if waiver.owner else ""
    condition = f", while {waiver.condition}" if waiver.condition else ""
    return f"{waiver.until}{owner}{condition}: {waiver.reason}"


def excuse(result: Result, strict: bool) -> str | None:
    """Say why a result that did not pass leaves the gate open."""
    if result.verdict == "pass" or result.gates(strict):
        return None
    if result.waived and result.waiver:
        return f"waived until {_terms(result.waiver)}"
    return "only a warning, so it does not close the gate"


def remarks(result: Result, strict: bool, verbose: bool = False) -> list[str]:
    """List the notes that follow a result's headline."""
    reasons = result.reasons if verbose or result.verdict != "pass" else ()
    return list(filter(None, (*reasons, *result.cautions, excuse(result, strict))))


def account(result: Result, strict: bool, verbose: bool = False) -> list[str]:
    """Describe a result in standalone lines: the claim, its margin and the reasons."""
    lines = (f"{result.verdict}: {result.claim}", result.headline, *remarks(result, strict, verbose))
    return [plain(line) for line in lines if line]


def closes(diagnostic: Diagnostic, strict: bool) -> bool:
    """Test whether a diagnostic closes the gate."""
    return diagnostic.level == "error" or (strict and diagnostic.level == "warning")


def place(diagnostic: Diagnostic, path: str) -> str:
    span = diagnostic.span
    return f"{span.file}:{span.line}:{span.column}" if span else path


def sentence(diagnostic: Diagnostic) -> str:
    return "; ".join(filter(None, (diagnostic.message, diagnostic.hint)))


def overrides(spec: SpecReport) -> list[str]:
    """List what the caller replaced or left out, as command-line options."""
    return [f"--{option} {name}" for option, names in spec.selection.items() for name in names] + [
        f"--{option} {name}={value if isinstance(value, str) else format(value, '.15g')}"
        for option, replaced in spec.overrides.items()
        for name, value in replaced.items()
    ]


def harm_rows(harms: Sequence[HarmSummary]) -> list[tuple[str, ...]]:
    """Build the rows under `HARM_COLUMNS`. The threshold's cell also says on which side the cost lies."""
    several = len({harm.under for harm in harms}) > 1
    return [
        (
            f"{_harm_name(harm)} [under {harm.under}]" if several else _harm_name(harm),
            _cost(harm),
            _threshold(harm),
            _probability(harm.probability),
            _probability(harm.harm_probability),
            "–" if harm.risk is None else _in_unit(figure(harm.risk), harm),
        )
        for harm in harms
    ]


def _probability(chance: float | None) -> str:
    return "–" if chance is None else figure(chance, (0, 1), percent=True)


def _harm_name(harm: HarmSummary) -> str:
    return f"{harm.name} ({harm.severity})" if harm.severity else harm.name


def _in_unit(amount: str, harm: HarmSummary) -> str:
    return f"{amount} {harm.unit}" if harm.unit else amount


def _cost(harm: HarmSummary) -> str:
    if harm.cost is None:
        return "–"
    if isinstance(harm.cost, str):
        return _in_unit(harm.cost, harm)
    return _in_unit(figure(harm.cost, () if harm.threshold is None else (harm.threshold,)), harm)


def _threshold(harm: HarmSummary) -> str:
    if harm.threshold is None:
        return "–"
    side = {True: "above ", False: "within ", None: ""}[harm.is_harm]
    return side + figure(harm.threshold, digits=12)


def verdicts(results: Iterable[tuple[Result, bool]]) -> list[str]:
    """Count results, each paired with whether it is judged strictly, as in `2 failed (1 waived)`."""
    every, parts = list(results), []
    for verdict, word in (("pass", "passed"), ("fail", "failed"), ("inconclusive", "inconclusive")):
        found = [(result, strict) for result, strict in every if result.verdict == verdict]
        excused = Counter(
            "waived" if result.waived else "not gating" for result, strict in found if excuse(result, strict)
        )
        aside = ", ".join(f"{count:,} {kind}" for kind, count in excused.items())
        if found:
            parts.append(f"{len(found):,} {word}" + (f" ({aside})" if aside else ""))
    return parts


def tally(run: Run) -> str:
    """Summarise a run, as in `1 passed, 2 failed (1 waived), 1 inconclusive, 1 warning`."""
    parts = verdicts((result, spec.strict) for spec in run.specs for result in spec.results)
    levels = Counter(diagnostic.level for spec in run.specs for diagnostic in spec.diagnostics)
    parts += [counted(levels[level], level) for level in ("error", "warning") if levels[level]]
    total = ", ".join(parts) or "no faults"
    specs = sum(bool(spec.path) for spec in run.specs)
    return f"{total} in {counted(specs, 'spec')}" if specs > 1 or (specs and not parts) else total


def gate(run: Run) -> str:
    if run.verdict == "pass":
        return "the gate is open"
    if run.verdict == "fail" and any(
        spec.strict and found.level == "warning" for spec in run.specs for found in spec.diagnostics
    ):
        return "the gate is closed (under --strict, warnings count)"
    return "the gate is closed"
