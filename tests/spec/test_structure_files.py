"""XMLBIF, DOT and dagitty files."""

import pytest
from pytest import approx

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault
from safetyspec.models.network import formats
from safetyspec.syntax.dot import parse_graph
from tests.support import results

XML = """<?xml version="1.0"?>
<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>
<BIF VERSION="0.3"><NETWORK>
<VARIABLE><NAME>a</NAME><OUTCOME>&lt;5</OUTCOME><OUTCOME>5+</OUTCOME></VARIABLE>
<VARIABLE TYPE="nature"><NAME>b</NAME><OUTCOME>x</OUTCOME><OUTCOME>y</OUTCOME><OUTCOME>z</OUTCOME></VARIABLE>
<DEFINITION><FOR>a</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
<DEFINITION><FOR>b</FOR><GIVEN>a</GIVEN><TABLE>0.1 0.2 0.7  0.5 0.4 0.1</TABLE></DEFINITION>
</NETWORK></BIF>"""


def test_in_xmlbif_the_node_changes_fastest():
    graph, nodes, _ = formats.parse(XML, "net.xml")
    assert (graph.parents["b"], list(nodes["a"].states)) == (("a",), ["<5", "5+"])
    assert nodes["b"].table().value[1].tolist() == approx([0.5, 0.4, 0.1])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<!ELEMENT BIF (NETWORK)*>", '<!ENTITY e "text">', 'line 2: the XML entity "e"'),
        ("nature", "utility", 'line 5: "b" is a utility node'),
        ("0.2 0.8", "0.2 0.7", "line 6: .* sums to 0.9"),
        ("0.4 0.1", "0.5", "line 7: .* needs 6 numbers"),
        ("<GIVEN>a", "<GIVEN>c", 'no variable "c"'),
        ("</NETWORK>", "", "not valid XML"),
    ],
)
def test_faults_of_xmlbif(old, new, words):
    with pytest.raises(Fault, match=words):
        formats.parse(XML.replace(old, new), "net.xml")


@pytest.mark.parametrize(
    ("text", "arrows"),
    [
        pytest.param("digraph { a->b->c }", "ab bc", id="chain"),
        pytest.param('strict digraph "g" { a -> {b; c} /* a -> d */ // a -> e\n}', "ab ac", id="comments"),
        pytest.param(
            'digraph { a:n -> "b" [label="c -> d", weight=-1.5]; rankdir=LR }', "ab", id="attributes"
        ),
        pytest.param(
            "digraph { subgraph s { a -> b [label=<<b>x</b>>] } c, d -> a }", "ab ca da", id="subgraph"
        ),
        pytest.param('dag { bb="0,0,1,1" a [exposure,pos="1,2"] a <- b -> c }', "ba bc", id="dagitty"),
        pytest.param("digraph my-dag { a->b [fontname=Times-Roman] }", "ab", id="hyphens outside nodes"),
        pytest.param("digraph { subgraph s { b } a -> subgraph s { c } }", "ab ac", id="reopened subgraph"),
    ],
)
def test_arrows(text, arrows):
    assert ["".join(each) for each in parse_graph(text, "g") if len(each) == 2] == arrows.split()


@pytest.mark.parametrize(
    "text",
    [
        "graph { a -- b }",
        "pdag { a -> b }",
        "dag { a <-> b }",
        "dag { a -- b }",
        "dag { a @-> b }",
        "digraph { a -> b [dir=both] }",
        "digraph { edge [dir=back] a -> b }",
        "digraph { a -> b",
        "digraph { a } digraph { b }",
        "digraph {}",
        "digraph { a -> b = c }",
        "digraph { smoking -> x-ray; x-ray -> treatment }",
        "dag { contact -> covid-19 covid-19 -> fever }",
    ],
)
def test_what_is_not_plain_arrows_is_refused(text):
    with pytest.raises(Fault, match="g, line 1"):
        parse_graph(text, "g")


def test_repeated_arrows_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "YAML_NODES", 12)
    arrows = "{a b} -> {c d} "
    assert sum(len(each) == 2 for each in parse_graph(f"digraph {{ {arrows * 3} }}", "g")) == 4
    with pytest.raises(Fault, match="past the limit of 12"):
        parse_graph(f"digraph {{ {arrows * 4} }}", "g")


def test_a_spec_reads_a_graph_from_a_file(tmp_path):
    (path := tmp_path / "causes.dot").write_text("digraph { a -> c; b -> c }")
    found = results({"distributions": {"g": {"graph": str(path)}}}, "separated(a; b)", "separated(a; b | c)")
    assert [each.verdict for each in found] == ["pass", "fail"]
