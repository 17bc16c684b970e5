"""The phrases that several formats share, so that they all say the same."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.figures import assignments, counted, figure
from safetyspec.core.results import HarmSummary, Result, Run, SpecReport, Waiver

HARM_COLUMNS = ("harm", "cost", "threshold", "probability", "risk")

_BREAK = r"\r\n|[\t\n\r\u2028\u2029]"
# Controls, the marks that reorder a line, and what UTF-8 or XML cannot hold.
_UNSAFE = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def plain(text: str) -> str:
    """One line, on which every character that could command a terminal or spoil a file is spelled out."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], re.sub(_BREAK, " ", text))


def titled(spec: SpecReport) -> Iterator[tuple[str, Result]]:
    """Each result with a name that tells it from its siblings: `recall [under live, gender = female]`."""
    places = Counter(id for id, _ in {(result.id, result.under) for result in spec.results})
    for result in spec.results:
        parts = [f"under {result.under}"] if places[result.id] > 1 else []
        if result.group:
            parts.append(group_of(result))
        yield (f"{result.id} [{', '.join(parts)}]" if parts else result.id), result


def group_of(result: Result) -> str:
    return result.group_text or assignments(result.group or {})


def terms_of(waiver: Waiver) -> str:
    return f"{waiver.until}{f' ({waiver.owner})' if waiver.owner else ''}: {waiver.reason}"


def excuse(result: Result, strict: bool) -> str | None:
    """Why a result that did not pass leaves the gate open."""
    if result.verdict == "pass" or result.gates(strict):
        return None
    if result.waived and result.waiver:
        return f"waived until {terms_of(result.waiver)}"
    return "only a warning, so it does not close the gate"


def remarks(result: Result, strict: bool, verbose: bool = False) -> list[str]:
    """What there is to say after the headline."""
    reasons = result.reasons if verbose or result.verdict != "pass" else ()
    return list(filter(None, (*reasons, *result.cautions, excuse(result, strict))))


def account(result: Result, strict: bool, verbose: bool = False) -> list[str]:
    """The claim, by how much it holds or fails, and why, as lines that stand alone."""
    lines = (f"{result.verdict}: {result.claim}", result.headline, *remarks(result, strict, verbose))
    return [plain(line) for line in lines if line]


def closes(diagnostic: Diagnostic, strict: bool) -> bool:
    """Whether the diagnostic closes the gate."""
    return diagnostic.level == "error" or (strict and diagnostic.level == "warning")


def place(diagnostic: Diagnostic, path: str) -> str:
    span = diagnostic.span
    return f"{span.file}:{span.line}:{span.column}" if span else path


def sentence(diagnostic: Diagnostic) -> str:
    return "; ".join(filter(None, (diagnostic.message, diagnostic.hint)))


def overrides(spec: SpecReport) -> list[str]:
    """What the caller replaced or left out, as the options that would do it."""
    return [f"--{option} {name}" for option, names in spec.selection.items() for name in names] + [
        f"--{option} {name}={value if isinstance(value, str) else format(value, '.15g')}"
        for option, replaced in spec.overrides.items()
        for name, value in replaced.items()
    ]


def harm_rows(harms: Sequence[HarmSummary]) -> list[tuple[str, ...]]:
    """The cells under `HARM_COLUMNS`. The threshold's also says on which side of it the cost lies."""
    several = len({harm.under for harm in harms}) > 1
    return [
        (
            f"{harm.name} [under {harm.under}]" if several else harm.name,
            _cost(harm),
            _threshold(harm),
            "–" if harm.probability is None else figure(harm.probability, (0, 1), percent=True),
            "–" if harm.risk is None else figure(harm.risk),
        )
        for harm in harms
    ]


def _cost(harm: HarmSummary) -> str:
    if isinstance(harm.cost, str):
        return harm.cost
    return figure(harm.cost, () if harm.threshold is None else (harm.threshold,))


def _threshold(harm: HarmSummary) -> str:
    if harm.threshold is None:
        return "–"
    side = {True: "above ", False: "within ", None: ""}[harm.is_harm]
    return side + figure(harm.threshold, digits=12)


def tally(run: Run) -> str:
    """`1 passed, 2 failed (1 waived), 1 inconclusive, 1 warning`."""
    parts = []
    for verdict, word in (("pass", "passed"), ("fail", "failed"), ("inconclusive", "inconclusive")):
        found = [(result, spec) for spec in run.specs for result in spec.results if result.verdict == verdict]
        excused = Counter(
            "waived" if result.waived else "not gating"
            for result, spec in found
            if excuse(result, spec.strict)
        )
        aside = ", ".join(f"{count:,} {kind}" for kind, count in excused.items())
        if found:
            parts.append(f"{len(found):,} {word}" + (f" ({aside})" if aside else ""))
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
