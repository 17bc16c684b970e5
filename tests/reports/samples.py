"""Hand-built findings, with every kind of result that a report must show."""

import datetime
import math
from dataclasses import replace

from safetyspec.core.diagnostics import Diagnostic, Span
from safetyspec.core.results import HarmSummary, Input, Result, Run, SpecReport, Waiver
from safetyspec.reports import RUN

PATH = "specs/lending.yaml"
MARKUP = (
    "<script>alert(1)</script>",
    "[bold]",
    "50%",
    "a|b",
    "*x* _y_ `z`",
    "[a](b)",
    "{0}",
    "&amp;",
    "größe",
)
CONTROLS = "\x1b[2J\x1b]0;title\x07\x00\x9b\u202e\ud800\ufffe\r\n::error::forged"


def result(id, claim, verdict, line=10, **fields):
    span = Span(PATH, line, len(id) + 5, len(claim), f"  {id}: {claim}")
    return Result(id, claim, span, verdict, **{"under": "lending", **fields})


def run(*results, **fields):
    return Run((SpecReport(PATH, **{"name": "Lending", "results": results, **fields}),))


ACCURATE = result(
    "accurate",
    "accuracy >= 0.92",
    "pass",
    value=0.938,
    bounds=((">=", 0.92),),
    range=(0.938, 0.946),
    headline="0.938 to 0.946 over all worlds",
    reasons=("worst world: default_rate = 8%",),
)
RARE_HARM = result(
    "rare-harm",
    "P(harm) <= 1%",
    "fail",
    11,
    value=0.016,
    bounds=(("<=", 0.01),),
    percent=True,
    range=(0.006, 0.016),
    world={"default_rate": 0.08},
    headline="1.6%",
    reasons=("worst world: default_rate = 8%",),
    description="Few loans may ruin a borrower.",
)
NO_PROXY = result(
    "no-proxy",
    "separated(gender; decision)",
    "fail",
    12,
    evidence={"path": ["gender", "occupation", "income", "decision"]},
    reasons=("open path: gender → occupation → income → decision",),
)
RECALL = result(
    "recall",
    "recall >= 0.9",
    "inconclusive",
    13,
    value=0.921,
    bounds=((">=", 0.9),),
    interval=(0.873, 0.955),
    confidence=0.95,
    rows=140,
    rows_needed=550,
    headline="0.921 (129 of 140), at least 0.873 at 95%",
    reasons=("about 550 rows like these would settle it",),
)
PARITY = result(
    "parity",
    "gap(P(grant), by = region) <= 0.1",
    "pass",
    14,
    value=0.07,
    bounds=(("<=", 0.1),),
    headline="0.07",
    cautions=("3 rows dropped",),
    evidence={
        "groups": [
            {"group": {"region": region}, "value": value, "rows": 200}
            for region, value in (("north", 0.61), ("south", 0.54), ("west", math.nan))
        ]
    },
)
BY_GENDER = tuple(
    result(
        "fpr",
        "fpr <= 0.2",
        verdict,
        15,
        group={"gender": gender},
        value=value,
        bounds=(("<=", 0.2),),
        interval=(value - 0.03, value + 0.03),
        headline=str(value),
    )
    for gender, verdict, value in (("female", "pass", 0.12), ("male", "fail", 0.26))
)
WAIVER = Waiver("retraining is under way", datetime.date(2999, 3, 31), "model risk")
WAIVED = replace(RARE_HARM, id="waived", waiver=WAIVER, waived=True)
ADVISORY = replace(RARE_HARM, id="advisory", severity="warning")

TYPO = Diagnostic(
    "error",
    "unknown-outcome",
    'decision has no outcome "aprove"',
    Span(PATH, 31, 27, 6, "  approvals: P(decision = aprove) >= 0.3"),
    'did you mean "approve"?',
)
UNUSED = Diagnostic("warning", "unused", 'nothing reads "floor"', Span(PATH, 3, 3, 5, "  floor: 0.9"))
HARMS = (
    HarmSummary("bad_loan", "lending", 8000, 1000, True, 0.016, 128, harm_probability=0.016),
    HarmSummary("lost_customer", "lending", 400, 1000, False, 0.0485, 19.4, harm_probability=0),
)
GRAPH = {
    "gender": (),
    "education": (),
    "occupation": ("gender", "education"),
    "income": ("occupation", "education"),
    "repays": ("income",),
    "decision": ("income", "education"),
}

EVERYTHING = run(
    ACCURATE,
    RARE_HARM,
    NO_PROXY,
    RECALL,
    PARITY,
    *BY_GENDER,
    WAIVED,
    ADVISORY,
    version="3",
    description="Decides small loans.",
    metadata={"owner": "credit risk", "tier": 1},
    inputs=(Input(PATH, 1210, "9f" * 32), Input("data/holdout.parquet", 2**30, None)),
    overrides={"set": {"floor": 0.9}},
    diagnostics=(UNUSED,),
    harms=HARMS,
    graphs={"lending": GRAPH},
)


def saying(text):
    """A failing run with `text` wherever a user's words can reach."""
    failed = result(
        text,
        f"P({text}) <= 1",
        "fail",
        headline=text,
        reasons=(text,),
        cautions=(text,),
        description=text,
        tags=(text,),
        under=text,
        value=2,
        bounds=(("<=", 1),),
        waiver=replace(WAIVER, reason=text, owner=text),
        evidence={"path": [text, "b"], "groups": [{"group": {text: text}, "value": 1, "rows": 1}]},
    )
    return run(
        failed,
        replace(failed, id="grouped", group={text: text}, waived=True),
        name=text,
        version=text,
        description=text,
        metadata={text: [text]},
        inputs=(Input(text, 1, None),),
        overrides={"data": {text: text}},
        graphs={text: {text: (), "b": (text,)}},
        diagnostics=(Diagnostic("warning", "unused", text, Span(PATH, 1, 1, 3, text), text),),
        harms=(HarmSummary(text, text, text, 1, True, 0.5, 2, text),),
    )


EXTREMES = run(
    *(
        result(
            f"r{number}",
            "x <= y",
            "fail",
            value=value,
            bounds=(("<=", bound),),
            range=(bound, value),
            interval=(value, bound),
            group={"g": "a"} if grouped else None,
        )
        for number, (value, bound, grouped) in enumerate(
            (value, bound, grouped)
            for value in (math.inf, -math.inf, math.nan, 0.0, 1.0, 5e-324, -3.0, 1.7e308)
            for bound in (math.inf, math.nan, 0.0, 1.0, -1e308)
            for grouped in (False, True)
        )
    ),
    harms=(
        HarmSummary("endless", "d", math.inf, 0, True, 1.0, math.inf),
        HarmSummary("certain", "d", 5, 0, True, 1.0, 5),
        HarmSummary("never", "d", "amount", None, None, 0.0, math.nan),
        HarmSummary("unknown", "d", -1, 1, False, None, None),
    ),
)

RUNS = {
    "passing": run(ACCURATE),
    "failing": run(ACCURATE, RARE_HARM),
    "inconclusive": run(ACCURATE, RECALL),
    "waived": run(ACCURATE, WAIVED),
    "advisory": run(ACCURATE, ADVISORY),
    "strictly advisory": run(ACCURATE, ADVISORY, strict=True),
    "warned": run(ACCURATE, diagnostics=(UNUSED,)),
    "strictly warned": run(ACCURATE, diagnostics=(UNUSED,), strict=True),
    "broken": run(diagnostics=(TYPO, TYPO)),
    "misused": RUN.failure(Diagnostic("error", "usage", "no such option")),
    "linted": replace(run(), command="lint"),
    "several": Run((*run(ACCURATE).specs, replace(EVERYTHING.specs[0], path="other.yaml"))),
    "everything": EVERYTHING,
    "extremes": EXTREMES,
    "markup": saying(" ".join(MARKUP)),
    "controls": saying(CONTROLS),
}
