"""Loading through a reader, and paths that resolve against the file that names them."""

from dataclasses import replace
from pathlib import Path

import pytest

from safetyspec.core.diagnostics import Fault, Log
from safetyspec.spec.load import load_with, named_files


def loaded(path, text):
    log = Log()
    return load_with(lambda _: text.encode(), Path(path), log), [found.code for found in log.diagnostics]


def test_a_declaration_moved_to_another_draft_keeps_its_own_folder():
    shared, _ = loaded("policies/p.yaml", "values: {v: {file: v.json}}\ndistributions: {n: {network: n.bif}}")
    own, _ = loaded("models/m.yaml", "distributions: {d: {data: [a.csv, b/*.csv]}, t: {data: {table: t}}}")
    both = replace(own, values=shared.values, distributions=shared.distributions + own.distributions)
    expected = ["policies/v.json", "policies/n.bif", "models/a.csv", "models/b/*.csv"]
    assert named_files(both) == list(map(Path, expected))


def test_a_fault_of_the_reader_is_not_taken_for_one_of_the_spec():
    def refuse(path):
        raise Fault("git-failed", "no such object")

    with pytest.raises(Fault, match="no such object"):
        load_with(refuse, Path("spec.yaml"), Log())


@pytest.mark.parametrize(
    "names",
    [
        pytest.param('["loan amount", "loan  amount"]', id="inner spaces"),
        pytest.param('["caf\u00e9", "cafe\u0301"]', id="composed and decomposed accents"),
    ],
)
@pytest.mark.parametrize(
    ("key", "code"), [("columns", "repeated-column"), ("variables", "repeated-variable")]
)
def test_two_spellings_of_one_column_are_a_repeat(key, code, names):
    text = f"distributions: {{d: {{data: a.csv, {key}: {names}}}}}\nrequirements: [count > 0]"
    assert loaded("spec.yaml", text)[1] == [code]
