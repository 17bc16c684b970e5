import gzip
from itertools import pairwise, starmap
from pathlib import Path

import pytest

from tests.support import check

BASE = """\
values: {floor: 0.9, slack: 2%, limit: 1000, cutoff: 0.5}
possibilities:
  noise: [0.01, 0.02, 0.05]
  drift: {between: [0, 0.1]}
  economy: {scenarios: {boom: {rate: 2%}, bust: {rate: 9%}}}
distributions:
  holdout:
    data: rows.csv
    variables: {amount: {between: [0, 500]}}
    label: repaid
    prediction: approved
    confidence: 95%
  audit: {variables: [seen, kind], counts: {yes: {a: 3, b: 4}, no: {a: 5, b: 6}}}
  sensor: {pmf: {wrong: noise, right: rest}}
  causes: {graph: [x -> y -> z]}
harm_threshold: limit
harms:
  bad_loan: {when: approved and not repaid, cost: 8000}
  lost: {when: repaid and not approved, cost: 2 * amount}
requirements:
"""


@pytest.fixture
def effects(write, report):
    def compare(old, new):
        code, found = report("diff", write("old.yaml", old), write("new.yaml", new))
        assert [each for each in found["diagnostics"] if each["level"] == "error"] == []
        words = {change["effect"] for change in found["changes"]}
        assert code == bool(words & {"weaker", "unclear"})
        return " ".join(sorted(words))

    return compare


REVERSED = {"weaker": "stronger", "stronger": "weaker"}


def spec(requirements):
    return BASE + "".join(f"  - {each}\n" for each in requirements.split(" ;; "))


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ("accuracy >= 0.92", "92%  <=  accuracy", ""),
        ("accuracy >= 0.9", "accuracy() >= floor", ""),
        ("accuracy >= 0.3", "accuracy >= 0.1 + 0.2", ""),
        ("tpr > 0.8 and entropy(kind) < 1", "h(kind) < 1 and 0.8 < recall", ""),
        ("0.1 <= P(wrong) <= 0.5", "P(wrong) <= 0.5 and P(wrong) >= 0.1", ""),
        ("P(seen, kind = a) = 50%", "0.5 == P(a = kind and seen)", ""),
        ("independent(seen; kind)", "kind ⊥ seen", ""),
        ("accuracy >= 0.9 ;; recall >= 0.8", "recall >= 0.8 ;; accuracy >= 0.9", ""),
        ("{id: a, require: accuracy >= 0.9}", "{id: b, require: accuracy >= 0.9, description: x}", ""),
        (
            "{require: f1 > 0.9, given: a} ;; {require: f1 > 0.9, given: b}",
            "{require: f1 > 0.9, given: b} ;; {require: f1 > 0.9, given: a}",
            "",
        ),
        ("P(wrong) < 0.1", "{require: P(wrong) < 0.1, under: sensor}", ""),
        ("f1 > 0.9", "{require: f1 > 0.9, confidence: 0.95}", ""),
        ("accuracy >= 0.9", "accuracy >= 0.8", "weaker"),
        ("accuracy > 0.9", "accuracy >= 0.9", "weaker"),
        ("accuracy >= 0.9", "accuracy > 0.8", "weaker"),
        ("not accuracy < 0.9", "not accuracy < 0.8", "weaker"),
        ("not accuracy >= 0.8", "not accuracy >= 0.9", "weaker"),
        ("f1 >= 0.9 or auc >= 0.9", "auc >= 0.8 or f1 >= 0.9", "weaker"),
        ("0.2 <= P(seen) <= 0.5", "0.1 <= P(seen) <= 0.6", "weaker"),
        ("0.2 <= P(seen) <= 0.5", "0.3 <= P(seen) <= 0.6", "unclear"),
        ("P(seen) = 0.5 within 0.1", "P(seen) = 0.5 within 0.2", "weaker"),
        ("P(seen) != 0.5 within 0.2", "P(seen) != 0.5 within 0.1", "weaker"),
        ("P(seen) = 0.5", "P(seen) = 0.6", "unclear"),
        ("seen ⊥ kind within 0.1 bits", "seen ⊥ kind within 0.1 nats", "weaker"),
        ("f1 >= auc - 0.01", "f1 >= auc - 0.02", "weaker"),
        ("f1 >= 0.9 * auc", "f1 >= 0.8 * auc", "weaker"),
        ("f1 >= 0.9 * E(gain)", "f1 >= 0.8 * E(gain)", "unclear"),
        ("possible(P(wrong) > 0.04)", "possible(P(wrong) > 0.03)", "weaker"),
        ("accuracy >= 0.9", "accuracy <= 0.9", "stronger weaker"),
        ("{id: a, require: accuracy >= 0.9}", "{id: a, require: accuracy <= 0.9}", "unclear"),
        ("{id: a, require: P(amount > 5) < 0.1}", "{id: a, require: P(amount > 9) < 0.1}", "unclear"),
        ("{id: a, require: P(zip = 007) < 0.1}", "{id: a, require: P(zip = 7) < 0.1}", "unclear"),
        ("f1 >= 0.9", "f1 >= 0.9 + 1e20 - 1e20", "unclear"),
        ("f1 > 0.9 ;; auc > 0.9", "f1 > 0.9", "weaker"),
        ("f1 > 0.9", "{require: f1 > 0.9, severity: warning}", "weaker"),
        ("f1 > 0.9", "{require: f1 > 0.9, confidence: none}", "weaker"),
        ("f1 > 0.9", "{require: f1 > 0.9, confidence: 90%}", "weaker"),
        ("not f1 < 0.9", "{require: not f1 < 0.9, confidence: 90%}", "weaker"),
        ("f1 > 0.9", "{require: f1 > 0.9, waiver: {reason: x, until: 2099-01-01}}", "weaker"),
        (
            "{require: f1 > 0.9, waiver: {reason: x, until: 2099-01-01}}",
            "{require: f1 > 0.9, waiver: {reason: x, until: 2099-01-02}}",
            "weaker",
        ),
        ("{require: count > 9, under: [audit, holdout]}", "{require: count > 9, under: audit}", "weaker"),
        ("{require: count > 9, under: holdout}", "{require: count > 9, under: audit}", "unclear"),
        ("f1 > 0.9", "{require: f1 > 0.9, given: amount > 5}", "unclear"),
        ("f1 > 0.9", "{require: f1 > 0.9, for_each: region}", "unclear"),
        ("min(f1 - 0.2 by g) > 0.5", "min(f1 - 0.1 by g) > 0.5", "weaker"),
        ("min(f1 - floor by g) > 0", "min(f1 - slack by g) > 0", "weaker"),
        ("f1 >= 1 / (1 + auc)", "f1 >= 1 / (2 + auc)", "weaker"),
        ("f1 * -2 <= -1 * (1 + auc)", "f1 * -2 <= -1 * (0.5 + auc)", "weaker"),
    ],
)
def test_an_edited_requirement(effects, old, new, effect):
    assert effects(spec(old), spec(new)) == effect
    assert effects(spec(new), spec(old)) == REVERSED.get(effect, effect)


def test_an_added_tag_is_stronger_and_a_removed_one_unclear(effects):
    plain, tagged = spec("f1 > 0.9"), spec("{require: f1 > 0.9, tags: [slow]}")
    assert (effects(plain, tagged), effects(tagged, plain)) == ("stronger", "unclear")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("P(amount < 5) < 0.1", "P(amount <= 5) < 0.1"),
        ("P(amount = 5) < 0.1", "P(amount != 5) < 0.1"),
        ("P(seen | kind = a) < 0.1", "P(seen | kind = a, seen) < 0.1"),
        ("P(kind in {a}) < 0.1", "P(kind not in {a}) < 0.1"),
        ("P(kind in {a}) < 0.1", "P(kind in {b}) < 0.1"),
        ("E(-seen) < 0.1", "E(not seen) < 0.1"),
        ("P(audit.seen) < 0.1 or holdout.f1 > 0.9", "P(holdout.seen) < 0.1 or audit.count > 0.9"),
        ("audit.count > 2 * holdout.count", "holdout.count > 2 * audit.count"),
        ("E(audit.seen) > E(holdout.seen)", "E(holdout.seen) > E(audit.seen)"),
        ("f1^2 > 0.5", "f1^3 > 0.5"),
        ("1 / (auc + 0) > 2", "1 / (auc + 1) > 2"),
        ("abs(f1 - 0.5) < 0.1", "abs(f1 - 0.6) < 0.1"),
        ("f1 - 0.1 > auc + 0.2", "f1 - 0.1 >= auc + 0.3"),
        ("f1 - 0.1 > 0.2", "f1 - 0.09 >= 0.3"),
        ("quantile(amount, 0.9) < 9", "quantile(amount, 0.8) < 9"),
        ("gap(f1 by g) < 0.1", "gap(f1 by h) < 0.1"),
        ("gap(f1 - 0.1 by g) < 0.1", "gap(f1 - 0.2 by g) < 0.1"),
        ("risk(lost) < 9", "risk(bad_loan) < 9"),
        ("holdout.P(seen) < 0.1", "audit.P(seen) < 0.1"),
        ("cardinality(amount > 5) < 9", "cardinality(amount > 6) < 9"),
    ],
)
def test_an_edit_with_no_direction(effects, old, new):
    before, after = (f"{BASE}  main: {each}" for each in (old, new))
    assert effects(before, after) == effects(after, before) == "unclear"


@pytest.mark.parametrize(
    ("requirements", "old", "new", "effect"),
    [
        ("f1 >= floor - slack", "floor: 0.9", "floor: 0.8", "weaker"),
        ("f1 >= floor - slack", "slack: 2%", "slack: 3%", "weaker"),
        ("f1 >= floor", "floor: 0.9", "floor: 90%", ""),
        ("f1 >= floor ;; fpr <= floor", "floor: 0.9", "floor: 0.8", "unclear"),
        ("f1 >= floor ;; P(score > floor) < 0.1", "floor: 0.9", "floor: 0.95", "unclear"),
        ("f1 >= 0.9", "floor: 0.9", "floor: 0.8, spare: 1", ""),
        ("P(holdout.score > holdout.cutoff) < 0.1", "cutoff: 0.5", "cutoff: 0.9", "unclear"),
        ("P(seen > audit.audit.cutoff) < 0.1", "cutoff: 0.5", "cutoff: 1", "unclear"),
        ("holdout.risk < 9 ;; E(holdout.cost) < 9", "cost: 8000", "cost: 7000", "weaker"),
        ("P(harm) < 0.1", "limit: 1000", "limit: 9000", "weaker"),
        ("P(harm) > 0.1", "limit: 1000", "limit: 500", "weaker"),
        ("P(harm) < 0.1 ;; P(harm) > 0.01", "limit: 1000", "limit: 500", "unclear"),
        ("accuracy(given harm) > 0.1", "limit: 1000", "limit: 500", "unclear"),
        ("risk < 9", "limit: 1000", "limit: 9000", "weaker"),
        ("risk < 9 ;; not possible(harm)", "cost: 8000", "cost: 7000", "weaker"),
        ("cvar(cost, 0.9) < 9", "2 * amount", "amount * 1.5", "weaker"),
        ("var(cost) < 9", "cost: 8000", "cost: 9000", "unclear"),
        ("risk(lost) > 9 ;; risk(bad_loan) < 9", "cost: 8000", "cost: 7000", "weaker"),
        ("risk < 9", "  bad_loan: {when: approved and not repaid, cost: 8000}\n", "", "weaker"),
        ("risk < 9", "harms:\n", "harms:\n  refund: {when: approved, cost: -9}\n", "unclear"),
        ("risk < 9", "harms:\n", "harms:\n  fine: {when: approved, cost: 9 * drift}\n", "stronger"),
        ("risk < 9", "harms:\n", "harms:\n  fine: {when: approved, cost: noise - 0.02}\n", "unclear"),
        ("risk < limit * economy.rate", "limit: 1000", "limit: 2000", "weaker"),
        ("risk < 9", "bad_loan:", "default:", ""),
        ("risk < 9", "when: approved and", "when: approved or", "unclear"),
        ("P(harm) < 0.1", "cost: 8000", "cost: 8000, threshold: 1000", "weaker"),
        ("P(harm) < 0.1", "cost: 8000", "cost: 8000, threshold: 500", "unclear"),
        ("P(wrong) < 0.1", "0.02, 0.05]", "0.02, 0.05, 0.1]", "stronger"),
        ("P(wrong) < 0.1", "[0.01, 0.02, 0.05]", "[5%, 2%, 1%]", ""),
        ("P(wrong) < 0.1", "0.02, 0.05]", "0.02, 0.06]", "unclear"),
        ("P(wrong) < 0.1", "[0.01, 0.02, 0.05]", "{between: [0, 0.05]}", "stronger"),
        ("highest(P(wrong)) > 0.06", "0.02, 0.05]", "0.02, 0.05, 0.1]", "weaker"),
        ("highest(P(wrong)) < 0.06", "0.02, 0.05]", "0.02, 0.05, 0.1]", "stronger"),
        ("possible(P(wrong) > 0.06) ;; P(wrong) < 0.5", "0.02, 0.05]", "0.02, 0.05, 0.1]", "unclear"),
        ("necessary(P(wrong) < 0.06) ;; highest(f1) > 0.9", "0.02, 0.05]", "0.02, 0.05, 0.1]", "stronger"),
        ("lowest(P(wrong)) > 0.005", "0.02, 0.05]", "0.02, 0.05, 0.1]", "stronger"),
        ("not possible(wrong | noise > 0.06)", "0.02, 0.05]", "0.02, 0.05, 0.1]", "unclear"),
        ("{require: highest(f1) > 0.9, given: score > noise}", "0.02, 0.05]", "0.02, 0.05, 0.1]", "unclear"),
        ("'count not in {5, 6} within slack'", "slack: 2%", "slack: 1%", "weaker"),
        ("cardinality(noise) <= 3", "0.02, 0.05]", "0.02, 0.05, 0.1]", "stronger"),
        ("f1 - drift > 0.8", "[0, 0.1]", "[0, 0.05]", "weaker"),
        ("f1 - drift > 0.8", "[0, 0.1]", "[0.05, 0.2]", "unclear"),
        ("fpr > economy.rate", ", bust: {rate: 9%}", "", "weaker"),
        ("fpr > economy.rate", "rate: 9%", "rate: 8%", "unclear"),
        ("f1 > 0.9", "confidence: 95%", "confidence: 90%", "weaker"),
        ("f1 > 0.9", "    confidence: 95%\n", "", "weaker"),
        ("f1 > 0.9", "rows.csv", "other.csv", "evidence"),
        ("P(seen) > 0.5", "a: 3", "a: 30", "evidence"),
        ("P(seen) > 0.5", "a: 3", "a: limit", "evidence unclear"),
        ("P(seen) > 0.5", "{a: 3, b: 4}", "{b: 4, a: 3}", ""),
        ("f1 > 0.9", "label: repaid", "label: approved", "unclear"),
        ("f1 > 0.9", "rows.csv", "rows.csv\n    missing: drop", "unclear"),
        ("f1 > 0.9", "[0, 500]", "[0, 400]", "unclear"),
        ("P(wrong) < 0.1", "wrong: noise", "wrong: noise / 2", "unclear"),
        ("parent(x, y)", "x -> y -> z", "y -> z, x -> y", ""),
        ("parent(x, y)", "x -> y -> z", "x -> y, z", "unclear"),
        ("f1 > 0.9", "distributions:\n", "distributions:\n  live: {data: live.csv}\n", "unclear"),
        ("holdout.f1 > 0.9", "distributions:\n", "distributions:\n  live: {data: live.csv}\n", ""),
        ("P(heads) > 0.9", "distributions:\n", "distributions:\n  coin: {pmf: {heads: 1}}\n", "unclear"),
        ("f1 > 0.9", "values:", "under: holdout\nvalues:", "unclear"),
        ("f1 > 0.9", "values:", "name: Lending\nversion: 2\nvalues:", ""),
    ],
)
def test_an_edited_declaration(effects, requirements, old, new, effect):
    before = spec(requirements)
    assert before.count(old) == 1
    after = before.replace(old, new)
    assert effects(before, after) == effect
    assert effects(after, before) == REVERSED.get(effect, effect)


NETWORK = """\
distributions:
  net:
    network:
      a: {pmf: {x: 0.5, y: 0.5}}
      size: {law: "normal(mean = 0, sd = 1)"}
      b: {parents: [a], pmf: {x: {u: 0.2, v: rest}, y: {u: 0.6, v: rest}}}
requirements: [P(u) < 0.3]
"""


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ("u: 0.2, v: rest", "v: rest, u: 1/5", ""),
        ("mean = 0, sd = 1", "sd = 1, mean = 0", ""),
        ("mean = 0, sd = 1", "mean = 1, sd = 1", "unclear"),
        ("u: 0.2", "u: 0.1", "unclear"),
    ],
)
def test_an_edited_network(effects, old, new, effect):
    assert effects(NETWORK, NETWORK.replace(old, new)) == effect


@pytest.mark.parametrize(
    ("claim", "declaration"),
    [
        ("accuracy > 0.9", "values: {accuracy: 1}"),
        ("P(age > limit) < 0.1", "possibilities: {limit: [97, 98, 99]}"),
        ("P(late) < 0.1", "harms: {late: {when: age > 200, cost: 1}}"),
        ("E(cost) < 9", "harms: {late: {when: age > 200, cost: 1}}"),
    ],
)
def test_a_new_name_may_capture_a_word(effects, claim, declaration):
    old = f"distributions: {{d: {{data: d.csv}}}}\nrequirements: [{claim}]\n"
    assert "unclear" in effects(old, old + declaration)


def test_files_are_read_beside_each_spec(write, report):
    text = "values: {m: {file: m.json}}\ndistributions: {n: {network: n.bif.gz}}\n"
    text += "requirements: [P(a = x) > m.floor]"
    bif = "network n {}\nvariable a { type discrete [2] {x, y}; }\nprobability (a) { table %s; }\n"

    def changes(numbers, table):
        write("new/m.json", numbers)
        Path("new/n.bif.gz").write_bytes(gzip.compress((bif % table).encode()))
        found = report("diff", "old/spec.yaml", "new/spec.yaml")[1]
        return [(each["subject"], each["effect"]) for each in found["changes"]], found["verdict"]

    write("old/spec.yaml", text), write("new/spec.yaml", text)
    assert changes('{"floor": 0.5}', "0.4, 0.6") == ([], "pass")
    write("old/m.json", '{"floor": 0.5, "other": 1}')
    Path("old/n.bif.gz").write_bytes(gzip.compress((bif % "0.4, 0.6").encode()))
    assert changes('{"floor": 0.5, "other": 2}', "0.40,   0.60 /* as before */") == ([], "pass")
    assert changes('{"floor": 0.3}', "0.4, 0.6") == ([("m.floor", "weaker")], "fail")
    assert changes('{"floor": 0.5}', "0.6, 0.4") == ([("n", "unclear")], "fail")


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ("m.speed > 9", "m.speed > 8", "weaker"),
        ("m.speed > 2", "m.speed > 1", "weaker"),
        ("m.speed > 2", "m.other > 2", "unclear"),
        ("m.speed > 2", "5 > 2", "unclear"),
        ("latency < 200", "latency < 300", "weaker"),
        ("latency < 200", "120 < 200", "unclear"),
    ],
)
def test_todays_numbers_excuse_nothing(effects, write, old, new, effect):
    write("m.json", '{"speed": 5, "other": 5}')
    text = "values: {m: {file: m.json}, latency: 120}\nrequirements:\n  fast: "
    assert effects(text + old, text + new) == effect


def test_a_value_inside_a_statistic_is_no_bound(effects):
    old = spec("P(score > cutoff) < 0.1").replace("cutoff: 0.5", "cutoff: E(score) + 0.1")
    assert effects(old, old.replace("+ 0.1", "+ 0.2")) == "unclear"


def test_a_harm_that_depends_on_another(effects):
    old = spec("P(harm) < 0.1").replace("2 * amount", "2 * amount, threshold: risk(bad_loan)")
    assert effects(old, old.replace("8000", "9000")) == "unclear"


@pytest.mark.parametrize(
    ("keys", "verdicts"),
    [
        ("require: P(y) > 0.3, for_each: g", ["inconclusive", "pass", "pass", "fail"]),
        ("require: gap(P(y) by g) < 0.3", ["inconclusive", "inconclusive", "pass", "fail"]),
    ],
)
def test_more_groups_are_unclear_since_they_may_settle_too_few(effects, keys, verdicts):
    counts = "{a: {yes: 50, no: 50}, b: {yes: 4, no: 6}, c: {yes: 0, no: 1}}"
    text = f"distributions: {{d: {{variables: [g, y], counts: {counts}}}}}\nrequirements:\n"
    specs = [f"{text}- {{{keys}, skip_groups_below: {least}}}" for least in (101, 100, 10, 1)]
    assert [check(each).verdict for each in specs] == verdicts
    assert set(starmap(effects, pairwise(specs))) == {"unclear"}


def test_counts_that_change_roles_are_no_new_evidence(effects):
    spec = "distributions: {d: {variables: [%s], counts: {yes: {yes: 50, no: %s}, no: {yes: %s, no: 899}}}}\n"
    spec += "requirements: [recall >= 0.9]"
    old = spec % ("label, prediction", 50, 1)
    assert effects(old, spec % ("label, prediction", 5, 1)) == "evidence"
    assert "unclear" in effects(old, spec % ("prediction, label", 50, 1))
    assert not effects(old, spec % ("prediction, label", 1, 50))


def test_groups_behind_a_condition(effects):
    old = spec("{require: f1 > 0.9, given: score > max(E(score) by g), skip_groups_below: 9}")
    assert effects(old, old.replace("below: 9", "below: 5")) == "unclear"


def test_a_values_file_that_a_run_makes_is_not_needed(effects):
    text = "values: {m: {file: m.json}}\nrequirements: {fast: m.latency <= 200}"
    assert effects(text, text) == ""
    assert effects(text, text.replace("200", "300")) == "weaker"
    assert effects(text, text.replace("m.json", "n.json")) == "unclear"


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ("f1 - u > 0.8", "f1 - u > 0.8", ""),
        ("f1 - u > 0.8", "f1 - u > 0.7", "weaker"),
        ("0.2]", "0.1]", "unclear"),
        ("m.low", "m.other", "unclear"),
        ("m.level", "90%", "unclear"),
        ("below: m.rows", "below: m.more", "unclear"),
        ("harms:\n", "harms:\n  fine: {when: late, cost: 5}\n", "unclear"),
    ],
)
def test_fixed_numbers_may_wait_for_their_file(effects, old, new, effect):
    text = """\
values: {m: {file: m.json}}
possibilities: {u: {between: [m.low, 0.2]}}
distributions: {d: {data: d.csv, confidence: m.level, missing: drop}}
harms:
  miss: {when: label, cost: 2 * amount}
requirements:
  good: f1 - u > 0.8
  safe: {require: risk < 9, for_each: g, skip_groups_below: m.rows}
"""
    assert effects(text, text.replace(old, new)) == effect


def test_a_distribution_that_waits_may_read_any_unknown(effects):
    text = "values: {m: {file: m.json}}\npossibilities: {u: [1, 2, 3]}\nrequirements: [highest(f1) > 0.9]\n"
    text += "distributions: {d: {data: d.csv, where: age > u, confidence: m.level}}"
    assert effects(text, text.replace("3]", "3, 4]")) == "unclear"


@pytest.mark.parametrize("broken", ["requirements: [", spec("P(sensor = wrng) < 1%"), spec("f1 > 5")])
def test_a_broken_side_is_an_error(write, report, broken):
    sides = write("good.yaml", spec("f1 > 0.9")), write("broken.yaml", broken)
    for order in (sides, sides[::-1]):
        code, found = report("diff", *order)
        assert (code, found["verdict"], found["diagnostics"][0]["file"]) == (2, "error", "broken.yaml")


@pytest.mark.parametrize("words", [(), ("a.yaml",), ("a.yaml", "b.yaml"), ("a", "b", "c")])
def test_it_needs_two_specs(shell, words):
    assert shell("diff", *words)[0] == 2


def test_reports_keep_text_as_text(write, shell, report):
    name = "<script>[bold]a|b 50%\x1b"
    for file, bound in (("old.yaml", 0.9), ("new.yaml", 0.8)):
        write(file, {"distributions": {"d": {"data": "d.csv"}}, "requirements": {name: f"f1 > {bound}"}})
    (change,) = report("diff", "old.yaml", "new.yaml")[1]["changes"]
    assert (change["subject"], change["message"], change["line"]) == (name, "f1 > 0.9 → f1 > 0.8", 5)
    code, text = shell("diff", "old.yaml", "new.yaml", "-o", "diff.md")
    assert code == 1
    assert r"WEAKER    <script>[bold]a|b 50%\x1b (line 5)" in text
    assert r"| &lt;script&gt;\[bold\]a\|b 50%\\x1b | 5 |" in Path("diff.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("requirement", "raised", "lowered"),
    [
        ("f1 > 0.9, for_each: g", "weaker", "unclear"),
        ("gap(f1 by g) < 0.1", "weaker", "unclear"),
        ("ratio(f1 by g) > 0.8", "weaker", "unclear"),
        ("max(f1 by g) > 0.9", "unclear", "weaker"),
    ],
)
def test_other_groups_are_never_stronger(effects, requirement, raised, lowered):
    every, large = (spec(f"{{require: {requirement}{key}}}") for key in ("", ", skip_groups_below: limit"))
    larger = large.replace("limit: 1000", "limit: 2000").replace(
        "harm_threshold: limit", "harm_threshold: 1000"
    )
    assert [effects(every, large), effects(large, larger)] == [raised, raised]
    assert [effects(large, every), effects(larger, large)] == [lowered, lowered]


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        pytest.param("[a.csv, b.csv]", "a.csv", "unclear", id="one dropped"),
        pytest.param("[a.csv, b.csv]", "[a.csv, c.csv]", "unclear", id="one swapped"),
        pytest.param("[a.csv, b.csv]", "c.csv", "unclear", id="fewer"),
        pytest.param("'logs/*.csv'", "'logs/easy-*.csv'", "unclear", id="pattern narrowed"),
        pytest.param("'logs/**/*.csv'", "'logs/*.csv'", "unclear", id="subfolders dropped"),
        pytest.param("logs", "logs/a.csv", "unclear", id="folder narrowed"),
        pytest.param("a.csv", "[./a.csv, b.csv]", "evidence", id="one added"),
        pytest.param("[a.csv, b.csv]", "'*.csv'", "evidence", id="widened"),
        pytest.param("[a.csv, b.csv]", "[c.csv, d.csv]", "evidence", id="all replaced"),
    ],
)
def test_a_sample_that_loses_a_file(effects, old, new, effect):
    text = "distributions: {d: {data: %s}}\nrequirements: [f1 > 0.9]"
    assert effects(text % old, text % new) == effect


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        pytest.param("a.csv b.csv", "b.csv ./b.csv", "evidence unclear", id="one file"),
        pytest.param("a.csv b.csv", "[a.csv,b.csv] b.csv", "evidence unclear", id="in a list"),
        pytest.param("a.csv b.csv", "'*.csv' b.csv", "evidence unclear", id="in a pattern"),
        pytest.param("a.csv b.csv", "b.csv c.csv", "evidence", id="both move on"),
        pytest.param("a.csv a.csv", "b.csv b.csv", "evidence", id="shared before"),
    ],
)
def test_two_samples_that_come_to_read_the_same_rows(effects, old, new, effect):
    text = "distributions: {dev: {data: %s}, live: {data: %s}}\nrequirements: [live.f1 > dev.f1 - 0.1]"
    assert effects(text % tuple(old.split()), text % tuple(new.split())) == effect


def test_two_samples_that_come_to_have_the_same_counts(effects):
    text = "distributions: {dev: {variables: [y], counts: {yes: %s, no: 5}},"
    text += " live: {variables: [y], counts: {yes: 3, no: 5}}}\nrequirements: [live.P(y) >= dev.P(y)]"
    assert effects(text % 9, text % 3) == "evidence unclear"


@pytest.mark.parametrize(
    "edit",
    [
        ("[0, 0.1]", "[0, 0.06]"),
        ("harm_threshold:", "constraints: [drift <= 0.06]\nharm_threshold:"),
    ],
    ids=["a narrower interval", "a constraint"],
)
def test_fewer_worlds_loosen_the_condition_of_a_waiver(effects, edit):
    waiver = "{reason: r, until: 2999-01-01, while: audit.P(seen) >= 5 * drift}"
    old = spec(f"possible(drift >= 0.05) ;; {{require: audit.P(seen) >= 0.9, waiver: {waiver}}}")
    assert effects(old, old.replace(*edit)) == "unclear"
