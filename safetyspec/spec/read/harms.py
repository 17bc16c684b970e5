"""The `harms` section."""

from functools import partial

from safetyspec.spec.draft import Harm
from safetyspec.spec.read.forms import DESCRIPTION, Fields, Form, Key
from safetyspec.spec.read.sections import ANY_NAME, Section, check_named, listed, mapped, written_under
from safetyspec.spec.read.shapes import expression, items, text
from safetyspec.syntax.nodes import Items, Node, Scalar

HARM = Form(
    "a harm",
    {
        "when": Key(
            expression,
            "The event in which it occurs.",
            "decision = grant and repays = no",
            "event if condition where given outcome trigger probability likelihood",
            required=True,
        ),
        "cost": Key(
            expression,
            "What it costs: a number, or an expression that may use variables.",
            "8000",
            "loss severity impact damage amount value penalty",
            required=True,
        ),
        "threshold": Key(
            expression,
            "It is a harm only at a cost strictly above this. The default is harm_threshold, else 0.",
            "1000",
            "harm_threshold cost_threshold limit tolerance",
        ),
        "description": DESCRIPTION,
    },
    advice={
        **dict.fromkeys(("probability", "likelihood"), 'give the event as "when"; its probability follows'),
        "name": "leave it out: in a mapping a harm is named by its key",
    },
)
LISTED_HARM = HARM._replace(
    keys={"name": Key(text, "The harm's name.", "bad_loan", "id title", required=True), **HARM.keys},
    advice={},
)


def harms(node: Node) -> Section:
    if isinstance(node, Items):
        written = ((written_under(item, "name") or Scalar(ANY_NAME, item.span), item) for item in items(node))
        return listed(written, partial(_harm, LISTED_HARM))
    check_named(node, HARM)
    return mapped(node, partial(_harm, HARM), "a mapping or a list of harms")


def _harm(form: Form, name: Scalar, node: Node) -> Harm:
    found = Fields(form, node).finish()
    return Harm(
        name.text, name.span, found["when"], found["cost"], found.get("threshold"), found.get("description")
    )
