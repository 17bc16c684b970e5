"""No edit that `diff` lets through turns a `check` that does not pass into one that does."""

import random
import re
from collections import Counter
from pathlib import Path

from safetyspec.api.checking import check_all
from safetyspec.api.diffing import diff_files
from safetyspec.spec.bind.interface import Options

# Each <name> is a choice among the alternatives of that name, which may hold further choices.
GRAMMAR = {
    "spec": [
        """
values: {floor: <share>, slack: <small>, limit: <money>, factor: <factor>, best: <value><more_values>}
possibilities:
  noise: <noise>
  cut: {possible: [<cuts>]}
distributions:
  holdout:
    <rows>
    prediction: score >= <cutoff>
    <confidence>
  sensor: {pmf: {wrong: <cell>, right: rest}}
harm_threshold: <threshold>
harms:
  missed: {when: label and not prediction, cost: <cost><own_threshold>}
  <second_harm>
  <third_harm>
requirements:
  main:
    require: <claim>
    <key>
  <other>
"""
    ],
    "rows": [
        "variables: [team, label, score]\n    counts: {a: {1: {1: 5, 2: 10, 3: 60}, 0: {1: 50, 2: 15, 3: 5}},"
        " b: {1: {1: 9, 2: 6, 3: 20}, 0: {1: 20, 2: 9, 3: 6}},"
        " c: {1: {1: 3, 2: 2, 3: 1}, 0: {1: 1, 2: 2, 3: 3}}}"
    ],
    "share": ["0.05", "0.1", "20%", "0.5", "0.7", "0.75", "0.8", "0.9"],
    "small": ["0", "0.02", "0.1", "0.3"],
    "money": ["0", "50", "150", "400"],
    "factor": ["-1", "0", "0.5", "1", "2"],
    "value": ["floor - slack", "highest(accuracy) - slack", "factor * recall", "<share>"],
    "more_values": ["", "", "", ", spare: 1", ", accuracy: 1", ", wrong: 0"],
    "noise": ["[0.05, 0.1, 0.3]", "[0.05, 0.1, 0.3, 0.8]", "{possible: [0.1]}", "{between: [<small>, 0.8]}"],
    "cuts": ["2", "3", "2, 3", "1, 2, 3"],
    "cutoff": ["cut", "cut", "2", "3"],
    "confidence": ["", "", "confidence: 60%", "confidence: 99%"],
    "cell": ["noise", "noise", "slack", "noise / 2"],
    "threshold": ["<money>", "limit"],
    "cost": ["100", "300", "limit", "100 * factor", "factor * score * 50", "70 * cut"],
    "own_threshold": ["", "", ", threshold: <money>"],
    "second_harm": ["", "alarm: {when: prediction and not label, cost: <cost><own_threshold>}"],
    "third_harm": ["", "handling: {when: label, cost: <cost>}", "refund: {when: label, cost: -250}"],
    "claim": ["<test>", "<test>", "<test>", "not (<test>)", "<test> and <test>", "<test> or not (<test>)"],
    "test": [
        *["<rate> <relation> <bound>"] * 4,
        "<bound> <relation> <rate>",
        "<amount> <relation> <sum>",
        "<amount> <relation> <sum>",
        "<rate> <equality> <bound> within <small>",
        "<quantifier>(<rate> <relation> <bound>)",
        "<quantifier>(<event>)",
        "cardinality(cut | accuracy <relation> <bound>) <relation> 2",
        "factor * <rate> - slack <relation> <rate> / <factor>",
    ],
    "rate": [
        "<plain>",
        "<plain>",
        "<extreme>(<plain>)",
        "<across>(<prediction> by team)",
        "1 - <plain>",
        "<across>(P(harm) by team)",
    ],
    "plain": ["<prediction>", "P(<event>)", "P(<event>)", "P(wrong)", "P(label | <event>)"],
    "prediction": ["accuracy", "recall", "fpr"],
    "event": ["harm", "harm", "not harm", "harm(missed)", "cost > <sum>", "harm or team = c", "<high>"],
    "high": ["score > 3 * floor", "holdout.score > 3 * holdout.floor", "score > holdout.cut"],
    "amount": ["risk", "risk(missed)", "E(cost)", "sd(cost)", "E(limit - cost)", "<extreme>(risk)"],
    "sum": ["10", "30", "100", "limit"],
    "bound": ["<share>", "<share>", "floor", "best", "floor + slack / 10", "min(floor, <share>)"],
    "relation": ["<=", "<", ">=", ">"],
    "equality": ["=", "!="],
    "quantifier": ["possible", "necessary"],
    "extreme": ["lowest", "highest"],
    "across": ["gap", "ratio", "min", "max"],
    "key": ["", "<setting>", "<setting>", "<gating>"],
    "setting": [
        "for_each: team\n    skip_groups_below: <least>",
        "skip_groups_below: <least>",
        "given: score <relation> <cutoff>",
        "confidence: <level>",
    ],
    "least": ["0", "20", "60", "100", "500"],
    "level": ["none", "60%", "99%"],
    "gating": ["severity: warning", "severity: error", "waiver: {reason: later, until: <year>-01-01}"],
    "year": ["2001", "2099"],
    "other": ["", "", "second: <test>"],
}
CHOICE = re.compile(r"<([a-z_]+)>")


def expand(name, place, choices, rng, used):
    """The text for a name. A choice that has been made at a place before is kept."""
    used.append(place := (*place, name))
    text = choices.setdefault(place, rng.choice(GRAMMAR[name]))
    return CHOICE.sub(lambda found: expand(found[1], (*place, found.start()), choices, rng, used), text)


def verdict(path):
    return check_all([path], Options()).verdict


def search(seed, specs):
    """Each spec is mutated. One that passes plays the new version, and any other the old."""
    rng, spec, mutant, seen = random.Random(seed), Path("spec.yaml"), Path("mutant.yaml"), Counter()
    for _ in range(specs):
        choices, used = {}, []
        spec.write_text(text := expand("spec", (), choices, rng, used))
        if (first := verdict(spec)) == "error":
            continue
        small = [place for place in used if not CHOICE.search(choices[place])]
        for _ in range(8):
            forgotten = [rng.choice(small), *rng.choice([[], [], [rng.choice(small)], [rng.choice(used)]])]
            kept = {place: choice for place, choice in choices.items() if place not in forgotten}
            mutant.write_text(mutated := expand("spec", (), kept, rng, []))
            if mutated == text:
                continue
            diff = diff_files(mutant, spec) if first == "pass" else diff_files(spec, mutant)
            seen.update({change.effect for change in diff.changes})
            if diff.verdict == "pass":
                assert (verdict(mutant) == "pass") == (first == "pass"), f"{text}\n{mutated}\n{diff}"
    return seen


def test_no_weakening_gets_through():
    seen = search(seed=1, specs=30)
    assert min(seen[effect] for effect in ("weaker", "stronger", "unclear")) >= 10
