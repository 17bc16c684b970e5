"""Logs that evaluation tools wrote give the figures that those tools reported."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.support import check, errors, results, values

LOGS = Path(__file__).with_name("logs")
CORRECT = "P(scores.match.value = C)"
SCORED = "parent.entry_type = attempt and parent.status = 2"


def spec(name, **keys):
    return {"distributions": {"log": {"data": str(LOGS / name), **keys}}}


def found(written, *claims):
    report = check({**written, "requirements": list(claims)})
    return [(each.level, each.code) for each in report.diagnostics if each.level != "note"]


@pytest.mark.parametrize("name", ["inspect-sums.eval", "inspect-sums.json.gz"])
def test_inspect_gives_a_row_for_each_sample_and_epoch(name):
    large = "P(scores.match.value = C | metadata.size = large)"
    asked = ("count", CORRECT, large, "count(epoch = 2)", "E(size(messages))", "P(parent.eval.task = sums)")
    assert values(spec(name), *asked) == pytest.approx([6, 5 / 6, 1 / 2, 3, 2, 1])


def test_a_limit_leaves_an_inspect_run_finished():
    assert values(spec("inspect-limited.eval"), "count") == [4]


def test_a_path_in_an_inspect_log_starts_at_the_document():
    assert values(
        spec("inspect-sums.eval", rows="samples.messages"), "count(role = user | parent.id = 1)"
    ) == [2]


@pytest.mark.parametrize("name", ["inspect-errored.eval", "inspect-stopped.eval"])
def test_an_unfinished_inspect_run_is_an_error_even_if_rows_may_be_dropped(name):
    assert found(spec(name, missing="drop"), f"{CORRECT} >= 0.1") == [("error", "unfinished-run")]


def test_samples_that_a_stopped_run_never_logged_are_bounded():
    written = spec("inspect-stopped.eval", missing="unknown", variables={"scores.match.value": ["C", "I"]})
    assert values(written, "count") == [6]
    verdicts = [each.verdict for each in results(written, f"{CORRECT} >= 1/6", f"{CORRECT} >= 1/2")]
    assert verdicts[0] == "pass" and verdicts[1] != "pass"


def archive(path, *members):
    header = {"status": "success", "eval": {"task": "t", "dataset": {"samples": 1, "sample_ids": [1]}}}
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members:
            file.writestr(name, json.dumps(content or header))
    return spec(path)


def test_the_last_member_of_a_name_counts(tmp_path):
    samples = [("samples/1_epoch_1.json", {"id": 1, "epoch": 1, "x": x}) for x in (3, 4)]
    with pytest.warns(UserWarning, match="Duplicate"):
        written = archive(tmp_path / "a.eval", ("header.json", None), *samples)
    assert values(written, "count", "E(x)") == [1, 4]


def test_a_crashed_run_has_no_header(tmp_path):
    start = {"eval": {"task": "t", "dataset": {"samples": 1}}}
    written = archive(tmp_path / "a.eval", ("_journal/start.json", start))
    assert found(written, "count >= 1") == [("error", "unfinished-run")]


def test_a_cut_archive_is_an_error(tmp_path):
    (cut := tmp_path / "a.eval").write_bytes((LOGS / "inspect-sums.eval").read_bytes()[:5000])
    assert found(spec(cut), "count >= 1") == [("error", "bad-data")]


def test_promptfoo_has_a_row_for_a_call_that_failed():
    written = spec("promptfoo.json", rows="results.results")
    assert values(written, "count", "count(success)", "count(failureReason = 2)") == [6, 3, 1]


def test_promptfoo_without_a_path_lists_its_lists():
    (error,) = errors(check({**spec("promptfoo.json"), "requirements": ["count >= 1"]}))
    assert error.code == "rows-needed" and "rows: results.results;" in error.hint


def test_garak_gives_its_attack_success_rate():
    written = spec("garak.report.jsonl", rows="detector_results.mitigation.MitigationBypass", where=SCORED)
    assert values(written, "count", "P(value >= 0.5)") == pytest.approx([6, 2 / 3])


def test_garak_without_its_last_lines_is_unfinished(tmp_path):
    lines = (LOGS / "garak.report.jsonl").read_text("utf-8").splitlines(keepends=True)
    (cut := tmp_path / "a.jsonl").write_text("".join(lines[:7]), "utf-8")
    assert found(spec(cut, rows="outputs", where=SCORED), "count >= 1") == [("error", "unfinished-run")]


@pytest.mark.parametrize(
    ("written", "claim"),
    [
        pytest.param(spec("garak.report.jsonl"), "P(missing(seq)) <= 0.9", id="garak"),
        pytest.param(spec("garak.report.jsonl", rows="outputs"), "P(missing(text)) <= 0.9", id="replies"),
        pytest.param(spec("harness-samples.jsonl"), "P(exact_match) <= 0.9", id="harness"),
    ],
)
def test_cases_that_are_logged_twice_are_not_counted_twice_in_silence(written, claim):
    assert found(written, claim) == found(written, "count >= 1") == [("error", "repeated-cases")]
    assert ("error", "repeated-cases") in found(written, {"require": claim, "confidence": "95%"})


STRICT, SCORE = 'filter = "strict-match"', "P(exact_match)"
POOLED = {
    "beside a requirement that picks one": f"{SCORE} <= 0.9",
    "a count": "count >= 2",
    "beside a statistic that picks one": f"{SCORE} <= P(exact_match | {STRICT})",
    "a condition that keeps both": {"require": f"{SCORE} <= 0.9", "given": f"{STRICT} or doc_id >= 0"},
    "a copy in the event": f"P(exact_match, {STRICT}) <= 0.9",
    "whole": {"require": f"{SCORE} <= whole({SCORE})", "for_each": "filter"},
    "segments": {"require": f"{SCORE} <= 0.9", "for_each": {"segments": ["filter", "doc_id"]}},
    "a waiver's condition": {
        "require": f"P(exact_match | {STRICT}) <= 0.9",
        "waiver": {"reason": "x", "until": "2999-01-01", "while": f"{SCORE} <= 0.9"},
    },
}
APART = {
    "a condition": f"P(exact_match | {STRICT}) <= 0.9",
    "a counted event": f"count({STRICT}) >= 2",
    "given": {"require": f"{SCORE} <= 0.9", "given": STRICT},
    "crossed groups": {"require": f"{SCORE} <= 0.9", "for_each": ["filter", "doc_id"]},
    "by": f"gap({SCORE} by filter) <= 0.9",
}


@pytest.mark.parametrize("name", [*POOLED, *APART])
def test_each_statistic_must_tell_the_copies_apart(name):
    each = {"require": "count >= 1", "for_each": "filter"}
    expected = [("error", "repeated-cases")] if name in POOLED else []
    assert found(spec("harness-samples.jsonl"), each, (POOLED | APART)[name]) == expected


def test_the_lines_of_a_log_may_be_counted_by_its_name():
    written = spec("harness-samples.jsonl")
    written["distributions"]["strict"] = {"from": "log", "where": STRICT}
    assert found(written, "log.count >= 2", "strict.count >= 1") == [("warning", "repeated-cases")]


def test_one_filter_of_the_harness_gives_its_score():
    written = spec("harness-samples.jsonl", where='filter = "flexible-extract"')
    assert values(written, "E(exact_match)", "P(filtered_resps.0 = target)") == pytest.approx([1 / 3, 1 / 3])
    assert found(written, "P(exact_match) <= 0.9") == []
    assert (
        found(spec("harness-samples.jsonl"), {"require": "P(exact_match) <= 0.9", "for_each": "filter"}) == []
    )


def test_units_do_not_count_both_copies():
    written = spec("harness-samples.jsonl")
    written["distributions"]["docs"] = {"from": "log", "per": "doc_id", "summarize": {"n": "count"}}
    assert found(written, "docs.E(n) >= 2") == [("error", "repeated-cases")]
    written["distributions"]["docs"]["summarize"] = {"n": f"count({STRICT})", "best": "max(exact_match)"}
    assert values(written, "docs.E(n)", "docs.E(best)") == pytest.approx([1, 1 / 3])


@pytest.mark.parametrize(
    ("name", "keys", "claim", "prompt"),
    [
        ("inspect-sums.eval", {}, f"{CORRECT} >= 30%", "id"),
        (
            "garak.report.jsonl",
            {"rows": "detector_results.mitigation.MitigationBypass", "where": SCORED},
            "P(value >= 0.5) <= 99%",
            "parent.uuid",
        ),
    ],
    ids=["Inspect", "garak"],
)
def test_attempts_at_a_few_prompts_are_not_independent_rows(name, keys, claim, prompt):
    assert found(spec(name, **keys, confidence="95%"), claim) == [("error", "repeated-id")]
    (result,) = results(spec(name, **keys, confidence="95%", cluster=prompt), claim)
    assert result.verdict == "inconclusive"  # three clusters are too few
