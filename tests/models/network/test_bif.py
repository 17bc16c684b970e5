import random

import numpy as np
import pytest

from safetyspec.core.diagnostics import Fault
from safetyspec.models.network.bif import parse

DECLARATIONS = """\
network garden { }
variable rain { type discrete [ 2 ] { dry, wet }; }
variable hose { type discrete [ 3 ] { off, low, high }; }
variable lawn { type discrete [ 2 ] { brown, green }; }
probability ( rain ) { table 0.75, 0.25; }
probability ( hose ) { table 0.5, 0.25, 0.25; }
"""
ROWS = """\
probability ( lawn | rain, hose ) {
  (dry, off) 0.9, 0.1;
  (dry, low) 0.6, 0.4;
  (dry, high) 0.3, 0.7;
  (wet, off) 0.2, 0.8;
  (wet, low) 0.2, 0.8;
  (wet, high) 0.2, 0.8;
}
"""
GARDEN = DECLARATIONS + ROWS
GREEN = np.array([[0.1, 0.4, 0.7], [0.8, 0.8, 0.8]])
FLAT = "table .9 .6 .3 .2 .2 .2  1e-1 .4 .7 .8 .8 .8;"
FORMS = {
    "rows": GARDEN,
    "tables first": ROWS + DECLARATIONS,
    "any order, and a default": DECLARATIONS
    + "probability(lawn|rain,hose){(dry,high).3,.7;default .2 .8;(dry off).9 .1;(dry,low).6,.4;}",
    "flat": DECLARATIONS + f"probability ( lawn | rain, hose ) {{ {FLAT} }}",
    "quoted, with no bar": DECLARATIONS.replace("lawn", '"lawn"').replace("dry, wet", '"dry" "wet"')
    + f'probability ( "lawn" "rain" "hose" ) {{ {FLAT} }}',
    "comments": "// a { line\n" + GARDEN.replace(";", "; /* (a;\n} */").replace("{\n", "{ // rows\n"),
    "properties": GARDEN.replace("; }", '; property "a; }" = (1, 2); property see = https://example.org; }'),
    "carriage returns": GARDEN.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_reads_alike(text):
    graph, nodes, rounded = parse(text, "garden.bif")
    assert graph.parents == {"rain": (), "hose": (), "lawn": ("rain", "hose")}
    assert nodes["lawn"].table().value == pytest.approx(np.stack([1 - GREEN, GREEN], -1))
    assert nodes["hose"].table().value.tolist() == [0.5, 0.25, 0.25]
    assert rounded is None


@pytest.mark.parametrize(
    "state", ["<5", "12+", "A/B", "None", "1_1", "très", "very wet", "(0-5]", "a(b)", "table", '"a, b; // c"']
)
def test_a_state_may_have_any_name(state):
    nodes = parse(GARDEN.replace("wet", state), "garden.bif").nodes
    assert list(nodes["rain"].states) == ["dry", state.strip('"')]
    assert nodes["lawn"].table().value[..., 1] == pytest.approx(GREEN)


def test_rounded_rows_are_scaled_and_reported_once():
    _, nodes, rounded = parse(GARDEN.replace("0.9,", "0.899,").replace("0.6,", "0.60001,"), "garden.bif")
    assert nodes["lawn"].table().value[0, 0, 1] == pytest.approx(0.1 / 0.999, rel=1e-14)
    assert rounded == "garden.bif, line 8: a row's sum is off 1 by 0.001; 2 rounded rows scaled to 1"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.6, 0.4", "0.6, 0.3", 'line 9: the row of "lawn" for rain = dry, hose = low sums to 0.9, not 1'),
        ("0.6, 0.4", "1.1, -0.1", 'line 9: "-0.1" is not a probability'),
        ("0.6, 0.4", "nan, 0.4", 'line 9: "nan" is not a probability'),
        ("0.6, 0.4", "0.6, 0.4, 0", 'line 9: "lawn" needs 2 numbers here, and has 3'),
        ("0.6, 0.4;", "0.6, 0.4", "line 9: "),
        ("(dry, low) 0.6, 0.4;", "", 'line 7: the row of "lawn" for rain = dry, hose = low is missing'),
        ("(dry, low)", "(dry, off)", 'line 9: the row of "lawn" for rain = dry, hose = off is given twice'),
        ("(dry, low)", "(dry, lo)", 'line 9: "hose" has no state "lo"'),
        ("(dry, low)", "(dry)", 'line 9: a row of "lawn" names a state of rain and hose'),
        ("| rain,", "| rian,", 'line 7: there is no variable "rian"'),
        ("| rain,", "| hose,", 'line 7: "lawn" has the same parent twice'),
        ("[ 3 ]", "[ 4 ]", 'line 3: "hose" declares 4 states and lists 3'),
        ("off, low,", "low, low,", 'line 3: "hose" has the state "low" twice'),
        ("variable hose", "variable rain", 'line 3: the variable "rain" is declared twice'),
        ("discrete [ 3 ]", "continuous", 'line 3: expected "type discrete'),
        ("( hose )", "( rain )", 'line 6: "rain" has a second probability block'),
        (
            "( rain ) { table",
            "( rain | lawn ) { default",
            "line 5: the arrows form a cycle: rain -> lawn -> rain",
        ),
        ("0.8;\n}\n", "0.8;\n", "line 13: the file ends where"),
        (ROWS, "", 'line 4: "lawn" has no probability block'),
        (GARDEN, "/* nothing */", "line 1: there are no variables"),
    ],
)
def test_a_fault_names_its_line(old, new, message):
    with pytest.raises(Fault) as caught:
        parse(GARDEN.replace(old, new), "garden.bif")
    assert str(caught.value).startswith(f"garden.bif, {message}")


def test_a_huge_default_table_is_refused_before_it_is_made():
    names = [f"p{index}" for index in range(30)]
    text = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in ["x", *names])
    with pytest.raises(Fault, match="limit of 134,217,728 cells"):
        parse(f"{text} probability (x | {', '.join(names)}) {{ default 0.5 0.5; }}", "wide.bif")


@pytest.mark.parametrize(
    ("before", "sign", "after", "message"),
    [
        pytest.param('probability ("', "|", '") {}', "there is no variable", id="bars in a name"),
        pytest.param('variable a { type discrete [3] { "x", y', " ", "}; }", "lists 2", id="spaces"),
        pytest.param("probability (a) { (", ")", "", "expected a row", id="brackets in an unfinished row"),
    ],
)
def test_a_million_of_one_sign_are_not_read_again_from_each(before, sign, after, message):
    with pytest.raises(Fault, match=message):
        parse(before + sign * 10**6 + after, "long.bif")


def test_a_damaged_file_gives_a_fault_or_valid_tables():
    rng = random.Random(0)
    for _ in range(3000):
        text = rng.choice(list(FORMS.values()))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            insert = rng.choice([*'{}()[];,|"/*\n 09e-', "", "table", "default", "rain", "//", "/*"])
            text = text[:at] + insert + text[at + rng.choice([0, 1, 1, 8]) :]
        try:
            nodes = parse(text, "damaged.bif").nodes
        except Fault as fault:
            assert str(fault).startswith("damaged.bif, line ")
        else:
            assert all(np.allclose(node.table().value.sum(-1), 1) for node in nodes.values())
