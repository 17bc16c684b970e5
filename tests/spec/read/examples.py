"""Specs that the reader's tests share."""

from pathlib import Path
from typing import NamedTuple

from safetyspec.core.diagnostics import Diagnostic, Log
from safetyspec.spec.draft import Draft
from safetyspec.spec.load import load_with


def reading(text: str) -> tuple[Draft, tuple[Diagnostic, ...]]:
    log = Log()
    return load_with(lambda _: text.encode(), Path("folder/spec.yaml"), log), log.diagnostics


EVERY_KEY = """\
safetyspec: 1
name: Lending
version: 1.10
description: Uses every key.
metadata: {owners: [risk, 010], reviewed: no, none: {}}
under: holdout
values:
  floor: 92%
  run: {file: metrics.json}
possibilities:
  cutoff: [0.3,0.4,0.5]
  job: {possible: [employed, other], impossible: [unemployed], description: Abroad.}
  noise: {between: [0,3%]}
  economy:
    scenarios:
      boom: {rate: 2%, recovery: 0.6}
      bust: {recovery: 0.3, rate: 9%}
distributions:
  die: {variables: {face: [1, 2, 3]}, pmf: uniform}
  joint:
    variables: [a, b]
    pmf:
      x: &row {on: 1, off: 3}
      y: *row
    normalize: true
  audit:
    variables: {label: [good, bad], amount: {between: [0, 9]}}
    counts:
      - [good, 1, 640]
      - [bad,2,60]
    confidence: 95%
  income: {law: exponential(rate = 0.5)}
  net:
    network:
      job: {pmf: uniform, outcomes: [a, b], parents: [], description: A root.}
      pay:
        parents: job
        law:
          a: normal(mean = 1, sd = 2)
          b: exponential(rate = 2)
      rich: {equals: pay > 2}
      loan: {parents: [rich], pmf: [[yes, yes, 2], [no, no, 1]], normalize: true}
  alarm: {network: alarm.bif}
  causes: {graph: [a -> b -> c, d]}
  holdout:
    data: [one.csv, parts/*.csv]
    where: year >= 2025
    count: "`times seen`"
    weight: survey weight
    missing: drop
    na_values: [NA, ""]
    columns: [year, times seen, survey weight]
    delimiter: tab
    decimal: ","
    encoding: cp1252
    skip: 2
    sheet: 2025
    define: {young: age < 25}
    label: y
    prediction: p >= cutoff
    score: p
    positive: fraud
    description: Last year.
  lake: {data: {table: risk.scores}}
harm_threshold: 1000
harms:
  bad_loan: {when: loan and not rich, cost: 8000, threshold: 10, description: Unpaid.}
requirements:
  short: accuracy >= floor
  long:
    require: >
      recall >= 0.9
      and precision >= 0.8
    under: [holdout, audit]
    given: young
    for_each: [gender, age-group, Loan Status, "bins(age, 25, 60)"]
    skip_groups_below: 30
    confidence: none
    severity: warning
    waiver: {reason: retraining, until: 2027-03-31, owner: risk}
    tags: fairness
    description: Both.
"""

LISTS = """\
harms:
  - {name: crash, when: x, cost: 5}
requirements:
  - risk <= 1
  - {require: risk <= 1, under: d, for_each: g, tags: [a, b], confidence: 99%}
  - {id: "risk <= 1 #2", require: risk <= 2}
  - risk <= 1
"""


class Bad(NamedTuple):
    """A spec with `»` before the place of each fault, the faults' codes, and words that they must say."""

    marked: str
    codes: str
    says: str = ""

    @property
    def text(self) -> str:
        whole = "requirements" in self.marked or "requirements" in self.says or not self.marked.strip("»")
        return self.marked.replace("»", "") + ("" if whole else "\nrequirements: [1 < 2]")

    @property
    def faults(self) -> list[tuple[str, int, int]]:
        places = []
        for number, line in enumerate(self.marked.splitlines(), 1):
            parts = line.split("»")
            places += [(number, len("".join(parts[:count])) + 1) for count in range(1, len(parts))]
        return [(code, *place) for code, place in zip(self.codes.split(), places, strict=True)]


def distribution(keys: str, codes: str, says: str = "") -> Bad:
    return Bad(f"distributions:\n  d: {keys}", codes, says)


def node(keys: str, codes: str, says: str = "") -> Bad:
    return distribution(f"\n    network:\n      n: {keys}", codes, says)


def possibility(keys: str, codes: str, says: str = "") -> Bad:
    return Bad(f"possibilities:\n  p: {keys}", codes, says)


def requirement(keys: str, codes: str, says: str = "") -> Bad:
    return Bad(f"requirements:\n  r: {{require: a > 1, {keys}}}", codes, says)


# Faults that the JSON Schema sees too.
MISSHAPEN = [
    Bad("»", "no-requirements", "requirements"),
    Bad("»name: x", "no-requirements", "requirements"),
    Bad("»requirements: []", "no-requirements"),
    Bad("»requirements:", "no-requirements"),
    Bad("»- requirements", "wrong-shape"),
    Bad("requirements: »a > 1", "wrong-shape", "{accurate: accuracy >= 0.92}"),
    Bad("»requirments: [a > 1]", "unknown-key", 'did you mean "requirements"'),
    Bad("values: {a: 2}\n»checks: [a > 1]", "unknown-key", 'did you mean "requirements"'),
    Bad("»pmfs: {}", "unknown-key", "distributions: {coin"),
    Bad("»possibility_sets: {}", "unknown-key", "possibilities: {"),
    Bad("»cost_threshold: 5", "unknown-key", "harm_threshold: 1000"),
    Bad("»Harm-Threshold: 5", "unknown-key", "harm_threshold: 1000"),
    Bad("»data: x.csv\n»label: y", "unknown-key unknown-key", "{holdout: {data: predictions.csv}}"),
    Bad("»author: me", "unknown-key", "metadata"),
    Bad("»zzz: 1", "unknown-key", "the keys are safetyspec, name"),
    Bad("safetyspec: »2\nnovelty: 1", "newer-format", "upgrade"),
    Bad("safetyspec: »one", "bad-value"),
    Bad("»harms:\n»values: {}\n»name:", "empty-value empty-value empty-value"),
    Bad("values: {a: »[1, 2], b: {»path: x}}", "wrong-shape unknown-key", "possibilities"),
    Bad("harms:\n  »when: x\n  cost: 1", "missing-name"),
    Bad("distributions:\n  »data: x.csv", "missing-name", "{data: predictions.csv}"),
    Bad("harms: {h: »{when: x}}", "missing-key", '"cost"'),
    Bad("harms: {h: {»event: x, cost: 1}}", "unknown-key", '"when"'),
    Bad("harms: [»{when: x, cost: 1}, »{when: y, cost: 1}]", "missing-key missing-key", '"name"'),
    Bad("harms: {h: {when: a, cost: 1»,000}}", "syntax", "comma"),
    Bad("harms: {h: {when: a, cost: »max(a, b)}}", "cut-expression", "block style"),
    Bad("requirements:\n- {»metric: auc, min: 0.8}", "unknown-key", "require: auc >= 0.8"),
    Bad(
        "requirements:\n- »accurate: accuracy >= 0.9",
        "unknown-key",
        '"- id: accurate" with "require: accuracy',
    ),
    Bad("requirements:\n- »blind:\n    require: independent(a; b)", "unknown-key", 'remove the "- "'),
    Bad("requirements:\n- »check: accuracy >= 0.9", "unknown-key", 'did you mean "require"'),
    Bad("requirements:\n- »requires: accuracy >= 0.9", "unknown-key", 'did you mean "require"'),
    Bad("requirements:\n- »\u200brequire: a > 1", "unknown-key", "zero width space"),
    Bad("requirements:\n  fpr: {»max: 5%}", "unknown-key", "require: fpr <= 5%"),
    Bad("requirements:\n  auc: {»»min:0.92}", "yaml unknown-key", "min: 0.92"),
    Bad("requirements:\n  »r:\n  s: »[a > 1]", "empty-value wrong-shape"),
    requirement("»id: x", "unknown-key", "the key is the id"),
    requirement("»group_by: g, »where: x", "unknown-key unknown-key", "for_each: gender"),
    requirement("»for_each: [], »under: [], »tags: []", "empty-value empty-value empty-value"),
    requirement("severity: »warn", "bad-value", '"warning"'),
    requirement("waiver: »{reason: x}", "missing-key", '"until"'),
    requirement("waiver: {reason: x, »expires: 2030-01-01}", "unknown-key", '"until"'),
    requirement("waiver: {reason: x, until: »31.3.2027}", "bad-value", "2027-03-31"),
    distribution("»x.csv", "wrong-shape"),
    distribution("»{variables: [a]}", "missing-key", '"data" or "from"'),
    distribution("{»pfm: {a: 1}, »file: x}", "unknown-key unknown-key", '"data"'),
    distribution("{pmf: {a: 1}, »counts: {a: 1}}", "misplaced-key", "exactly one"),
    distribution("{pmf: {a: 1}, »confidence: 95%, »where: a}", "misplaced-key misplaced-key"),
    distribution("{counts: {a: 1}, »normalize: true}", "misplaced-key"),
    distribution("{graph: a -> b, »variables: [a, b]}", "misplaced-key"),
    distribution("{pmf: {a: 1}, normalize: »maybe}", "bad-value"),
    distribution("{counts: »uniform}", "wrong-shape"),
    distribution("{»pmf: []}", "empty-value"),
    distribution("{pmf: {»a: {}, »b: , c: »[1]}}", "empty-value empty-value wrong-shape"),
    distribution("{pmf: [»0.5, »[0.5]]}", "wrong-shape wrong-shape"),
    distribution("{pmf: {a: 0»,5, b: 0»,5}}", "syntax syntax", "comma"),
    distribution("{law: »normal(mean = 0, sd = 1)}", "cut-expression", "quote"),
    distribution("{data: {»file: x.csv}}", "unknown-key", "data: predictions.csv"),
    distribution("{data: x, missing: »ignore, skip: »-1, decimal: »x}", "bad-value bad-value bad-value"),
    distribution("{data: x, variables: {a: {between: »[1, 2, 3]}}}", "wrong-shape"),
    node("»{parents: [a]}", "missing-key"),
    node("{equals: a, »parents: [a]}", "misplaced-key"),
    node("{»cpt: {a: 1}}", "unknown-key", '"pmf"'),
    Bad("possibilities: {»p: []}", "empty-value", "[a, b, c]"),
    possibility("»0.5", "wrong-shape", '"values"'),
    possibility("»{impossible: [a]}", "missing-key"),
    possibility("{between: [0, 1], »impossible: [a]}", "misplaced-key"),
    possibility("{between: [0, »50,000]}", "comma-in-number"),
    possibility("{scenarios: {»a: {}}}", "empty-value"),
]

# Faults that only the reader sees.
UNSOUND = [
    Bad("values: {x: 1}\npossibilities: {»x: [a, b]}", "repeated-name", '"values", on line 1'),
    Bad("harms:\n- {name: h, when: a, cost: 1}\n- {name: »h, when: b, cost: 1}", "repeated-name"),
    Bad("requirements:\n- {id: a, require: x}\n- {id: »a, require: y}", "repeated-id"),
    Bad("requirements: [»P(a, b) > 0.1]", "cut-expression", "block style"),
    Bad("requirements: [»risk <= 1,500]", "comma-in-number"),
    Bad("requirements:\n  »require: x > 1\n  given: y > 1", "missing-name"),
    requirement("under: [a, »a], for_each: [g, »g]", "repeated-distribution repeated-variable"),
    requirement("for_each: [»bins(age, 25, 60)]", "cut-expression"),
    requirement('for_each: "»sex, race"', "wrong-shape", "[sex, race]"),
    requirement("waiver: {reason: x, until: '»2027-02-30'}", "bad-value"),
    distribution("{»pmf: uniform, variables: [a]}", "missing-key", "outcomes"),
    distribution("{pmf: {a: 1}, variables: [x, »x]}", "repeated-variable"),
    distribution("{pmf: {1: 1}, variables: {x: [1, »1.0, a, A]}}", "repeated-outcome"),
    distribution("{pmf: {1: 1}, variables: {»x: {between: [0, 1]}}}", "misplaced-key"),
    distribution("{counts: [[a, »1,200]]}", "comma-in-number"),
    distribution("{law: poisson(rate = 1), »variables: [a, b]}", "misplaced-key"),
    distribution("{data: [x, »x], columns: [a, »A]}", "repeated-file repeated-column"),
    distribution("{data: x, variables: [age, »Age]}", "repeated-variable"),
    distribution("{data: x, looks: »often}", "bad-value", "or any"),
    distribution("{data: {table: t}, »skip: 1}", "misplaced-key"),
    distribution("{data: x, delimiter: »ab, encoding: »rot13}", "bad-value bad-value"),
    node("{»pmf: uniform}", "missing-key", "outcomes"),
    node("{pmf: {a: 1}, parents: [x, »x]}", "repeated-parent"),
    possibility("[»0,5, 1,5]", "comma-in-number"),
    possibility("[»1,000,2,000]", "comma-in-number"),
    possibility("{scenarios: {a: {rate: »0,5}}}", "comma-in-number"),
    possibility("\n  - »0,5\n  - 1\n  - '1,5'", "comma-in-number"),
    possibility("[0.5, 1, »50%]", "repeated-value"),
    possibility("{possible: [a, b], impossible: [»A]}", "repeated-value", "both"),
    possibility("{scenarios: {a: {rate: 1}, »b: {rates: 2}}}", "scenario-fields", 'did you mean "rate"'),
    possibility("{scenarios: {a: {x: 1, y: 1}, »b: {x: 2}}}", "scenario-fields", '"y"'),
]
