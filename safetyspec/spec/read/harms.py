"""Read the `harms` section."""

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
            "loss impact damage amount value penalty",
        ),
        "unit": Key(text, "The unit of its cost. Different units are never added.", "EUR", "units currency"),
        "class": Key(
            text,
            "Its class of severity. With no cost, it is a harm whenever it occurs.",
            "critical",
            "severity category kind level",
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
    fields = Fields(form, node)
    written = {*fields.keys, *fields.meant}
    if not written & {"cost", "class"}:
        hint = f"for example, {form.show('cost')}"
        fields.faults.add("missing-key", 'a harm needs "cost" or "class"', node.span, hint)
    elif "cost" not in written:
        for key in ("threshold", "unit"):
            fields.refuse(key, f'"{key}" has no meaning without "cost"')
    found = fields.finish()
    found.pop("name", None)
    return Harm(name.text, name.span, severity=found.pop("class", None), **found)
