"""Read `network` and `graph`."""

import re

from safetyspec.spec.draft import Cell, Graph, Law, Network, NetworkFile, NetworkNode, Setting, Table
from safetyspec.spec.read.faults import Faults, each
from safetyspec.spec.read.forms import DESCRIPTION, Fields, Form, Key
from safetyspec.spec.read.shapes import distinct, expression, file, named, one_or_more, outcome_list, scalar
from safetyspec.spec.read.tables import NORMALIZE, cells, pmf
from safetyspec.syntax.nodes import Entries, Items, Node, Scalar
from safetyspec.syntax.parser import parse_chain

_FILE_NAME = re.compile(r"[^`>]*\.[A-Za-z]+")  # which no edge or node looks like


def parents(node: Node) -> tuple[Scalar, ...]:
    return () if isinstance(node, Items) and not node.items else distinct(one_or_more(node), "parent")


def laws(node: Node) -> tuple[Cell, ...]:
    return (Cell((), expression(node)),) if isinstance(node, Scalar) else cells(node)


ORDERED = Key(
    outcome_list,
    "The outcomes, from the lowest to the highest.",
    "[low, medium, high]",
    "order ordinal levels ranks",
    required=True,
)
ORDER = Form("ordered outcomes", {"ordered": ORDERED})


def outcomes(node: Node) -> tuple[tuple[Scalar, ...], bool]:
    """Read the outcomes of a node, and whether they are ordered."""
    if isinstance(node, Entries):
        return Fields(ORDER, node).finish()["ordered"], True
    return outcome_list(node), False


NODE = Form(
    "a node",
    {
        "pmf": Key(
            pmf,
            "The probability of each outcome, nested by the parents in order, or as rows; or unknown.",
            "{yes: 0.3, no: rest}",
            "cpt cpd table probabilities probs p prior counts",
        ),
        "law": Key(
            laws,
            "A named distribution, nested by the parents in order.",
            "exponential(rate = 0.5)",
            "distribution dist pdf density",
        ),
        "equals": Key(
            expression,
            "An expression that fixes the node. Its variables are the node's parents.",
            "income > 2",
            "expression expr formula function define value",
        ),
        "parents": Key(
            parents,
            "The nodes that this one depends on.",
            "[employment]",
            "given depends_on inputs causes evidence",
            kinds=("pmf", "law"),
        ),
        "outcomes": Key(
            outcomes, "All that the node can be.", "[yes, no]", "states values levels categories domain"
        ),
        "normalize": NORMALIZE,
        "description": DESCRIPTION,
    },
    kinds=("pmf", "law", "equals"),
)


def network(node: Node) -> Network | NetworkFile:
    if isinstance(node, Scalar):
        return NetworkFile(file(node))
    return Network(named(node, _node, "a mapping of nodes or a BIF or XMLBIF file"))


def interventions(node: Node) -> tuple[NetworkNode | Setting, ...]:
    return named(node, _intervention, "a mapping from nodes to what replaces them")


def _intervention(name: Scalar, node: Node) -> NetworkNode | Setting:
    if not isinstance(node, Scalar):
        return _node(name, node)
    return Setting(name.text, name.span, scalar(node), Faults().attempt(expression, node))


def graph(node: Node) -> Graph:
    if isinstance(node, Scalar) and _FILE_NAME.fullmatch(node.text):
        return Graph((), (), file(node))
    written = one_or_more(node)
    chains = each(lambda chain: parse_chain(scalar(chain, "edges such as a -> b")), written)
    return Graph(chains, tuple(chain.span for chain in written))


def _node(name: Scalar, node: Node) -> NetworkNode:
    fields = Fields(NODE, node)
    if fields.found.get("pmf", ()) is None and "outcomes" not in {*fields.keys, *fields.meant}:
        hint = f"add {NODE.show('outcomes')}"
        fields.faults.add("missing-key", "a uniform pmf needs its outcomes", fields.keys["pmf"].span, hint)
    found = fields.finish()
    if "pmf" in found:
        found["body"] = Table("pmf", found["pmf"], fields.keys["pmf"].span, found.get("normalize", False))
    elif "law" in found:
        found["body"] = Law(found["law"], fields.keys["law"].span)
    else:
        found["body"] = found["equals"]
    return NetworkNode(
        name.text, name.span, found["body"], found.get("parents", ()), *found.get("outcomes", ())
    )
