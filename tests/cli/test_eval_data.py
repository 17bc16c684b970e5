import json
from pathlib import Path

import pytest

ROWS = "f,1,1\nf,1,0\nf,0,0\nm,1,1\nx,0,1\n,1,1\n"


@pytest.mark.parametrize(
    ("name", "header", "notes"),
    [
        pytest.param("rows.csv", "sex,label,prediction", [], id="named roles"),
        pytest.param("rows.txt", "sex,y_true,y_pred", ["guessed-roles"], id="guessed roles"),
    ],
)
def test_a_data_file_gives_the_table_of_groups(cli, name, header, notes):
    Path(name).write_text(f"{header}\n{ROWS}")
    found = json.loads(cli(f"eval {name} --format json", "recall by sex | not missing(sex)").out)
    (answer,) = found["answers"]
    assert answer["header"] == ["sex", "recall", "rows"]
    assert [row[:2] for row in answer["rows"]] == [["f", 0.5], ["m", 1], ["x", None]]
    assert (found["verdict"], [each["code"] for each in found["diagnostics"]]) == ("inconclusive", notes)


def test_a_claim_fails_if_one_group_does_and_no_row_is_dropped_unasked(cli):
    Path("rows.csv").write_text(f"sex,label,prediction\n{ROWS}")
    assert cli("eval rows.csv", "accuracy > 0.5 by sex | not missing(sex)").code == 1
    assert cli("eval rows.csv", "accuracy by sex").code == 2


def test_a_spec_of_any_name_is_a_spec(cli):
    Path("pass.yaml").rename("spec.txt")
    assert cli("eval spec.txt P(heads)").out == "P(heads) = 0.6\n"
