import datetime
import hashlib
import json
from pathlib import Path

import pytest
import yaml

from safetyspec.core.diagnostics import Fault, Log, Span
from safetyspec.core.limits import SPEC_BYTES
from safetyspec.core.results import Input, Waiver
from safetyspec.spec.draft import Between, Choices, Scenarios
from safetyspec.spec.load import load, named_files, read_values
from safetyspec.syntax.printer import show
from tests.spec.read.examples import EVERY_KEY, LISTS, reading

SPAN = Span("spec.yaml", 3, 5, 1, "")


def sound(text):
    draft, found = reading(text)
    assert found == ()
    return draft


def texts(scalars):
    return [each.text for each in scalars]


def table(body):
    return [(*texts(cell.keys), show(cell.value)) for cell in body.cells]


@pytest.fixture(scope="module")
def draft():
    return sound(EVERY_KEY)


@pytest.fixture(scope="module")
def distributions(draft):
    return {each.name: each for each in draft.distributions}


def test_the_users_own_keys_stay_text(draft):
    assert (draft.name, draft.version, draft.under.text) == ("Lending", "1.10", "holdout")
    assert draft.metadata == {"owners": ["risk", "010"], "reviewed": "no", "none": {}}


def test_possibilities(draft):
    cutoff, job, noise, economy = draft.possibilities
    assert [type(each) for each in draft.possibilities] == [Choices, Choices, Between, Scenarios]
    assert texts(cutoff.possible) == ["0.3", "0.4", "0.5"]
    assert texts(job.impossible) == ["unemployed"]
    assert (noise.low.value, noise.high.value) == (0, 0.03)
    assert economy.scenarios["bust"]["rate"].text == "9%"


def test_tables_flatten_in_order(distributions):
    joint, audit = distributions["joint"], distributions["audit"]
    assert table(joint.body) == [("x", "on", "1"), ("x", "off", "3"), ("y", "on", "1"), ("y", "off", "3")]
    assert table(audit.body) == [("good", "1", "640"), ("bad", "2", "60")]
    assert (joint.body.normalize, audit.body.normalize, audit.body.kind) == (True, False, "counts")
    assert [end.value for end in audit.variables[1].between] == [0, 9]
    assert audit.confidence.value == 0.95
    assert distributions["die"].body.cells is None


def test_networks_and_graphs(distributions):
    job, pay, rich, loan = distributions["net"].body.nodes
    assert (texts(job.outcomes), texts(pay.parents), show(rich.body)) == (["a", "b"], ["job"], "pay > 2")
    assert table(pay.body) == [("a", "normal(mean = 1, sd = 2)"), ("b", "exponential(rate = 2)")]
    assert loan.body.normalize
    assert table(distributions["income"].body) == [("exponential(rate = 0.5)",)]
    assert distributions["causes"].body.chains == (("a", "b", "c"), ("d",))


def test_data(distributions):
    holdout = distributions["holdout"]
    data = holdout.body
    assert texts([data.count, data.weight, holdout.positive]) == ["times seen", "survey weight", "fraud"]
    assert (data.missing, data.na_values, data.skip, data.sheet) == ("drop", ("NA", ""), 2, "2025")
    assert (data.delimiter, data.decimal, data.encoding) == ("\t", ",", "cp1252")
    assert (show(data.where), data.columns[0], holdout.define[0].name) == ("year >= 2025", "year", "young")
    roles = {role: show(each) for role, each in holdout.roles.items()}
    assert roles == {"label": "y", "prediction": "p >= cutoff", "score": "p"}
    assert distributions["lake"].body.source.names[0].text == "risk.scores"


def test_harms(draft):
    (harm,) = draft.harms
    assert [each.value for each in (harm.cost, harm.threshold, draft.harm_threshold)] == [8000, 10, 1000]
    assert [each.name for each in sound(LISTS).harms] == ["crash"]


def test_requirements(draft):
    short, long = draft.requirements
    assert (short.name, short.confidence, short.severity) == ("short", None, "error")
    assert long.text.text == "recall >= 0.9 and precision >= 0.8"
    assert list(map(show, long.for_each)) == ["gender", "`age-group`", "`Loan Status`", "bins(age, 25, 60)"]
    assert (texts(long.under), long.confidence, long.tags) == (["holdout", "audit"], "none", ("fairness",))
    assert (show(long.given), long.skip_groups_below.value, long.severity) == ("young", 30, "warning")
    assert long.waivers[0].terms == Waiver("retraining", datetime.date(2027, 3, 31), "risk")


def test_repeated_claims_get_ids_that_no_other_has():
    ids = [each.name for each in sound(LISTS).requirements]
    assert ids == ["risk <= 1", "risk <= 1 #3", "risk <= 1 #2", "risk <= 1 #4"]


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_a_spec_may_be_json(draft, separators):
    again = sound(json.dumps(yaml.load(EVERY_KEY, yaml.BaseLoader), separators=separators))
    assert [each.claim for each in again.requirements] == [each.claim for each in draft.requirements]


def test_named_files_lie_beside_the_spec(draft):
    names = ["metrics.json", "alarm.bif", "one.csv", "parts/*.csv"]
    assert named_files(draft) == [Path("folder", name) for name in names]


def test_the_source_is_recorded(tmp_path):
    path, raw = tmp_path / "spec.yaml", LISTS.encode("utf-16")
    path.write_bytes(raw)
    assert load(path, Log()).inputs == (Input(path.as_posix(), len(raw), hashlib.sha256(raw).hexdigest()),)


@pytest.mark.parametrize(
    ("name", "code"),
    [("absent", "missing-file"), (".", "unreadable-file"), ("a\0", "unreadable-file"), ("big", "too-large")],
)
def test_a_file_that_cannot_be_read(tmp_path, name, code):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(SPEC_BYTES + 1)
    log = Log()
    assert load(tmp_path / name, log).inputs == ()
    assert [each.code for each in log.diagnostics] == [code]


@pytest.mark.parametrize(
    "content", ['{\n\t"test": {"auc": 0.9, "folds": [1, 2]}\n}', "test:\n  auc: 0.9\n  folds: [1, 2]"]
)
def test_a_file_of_values(tmp_path, content):
    (path := tmp_path / "metrics").write_text(content)
    leaves = {keys: leaf.text for keys, leaf in read_values(path, SPAN).items()}
    assert leaves == {("test", "auc"): "0.9", ("test", "folds", "0"): "1", ("test", "folds", "1"): "2"}


@pytest.mark.parametrize(
    ("content", "says"),
    [("a: 1\na: 2", "line 2"), ("a: 1\nb: !c 1", "line 2"), ("a: 1\nb: ]", "line 2"), ("", "no values")],
)
def test_a_faulty_file_of_values_is_reported_in_the_spec(tmp_path, content, says):
    (path := tmp_path / "metrics").write_text(content)
    with pytest.raises(Fault, match=says) as caught:
        read_values(path, SPAN)
    assert caught.value.diagnostic.span == SPAN
