"""The `distributions` section."""

from safetyspec.spec.draft import (
    Cell,
    Data,
    Distribution,
    Domain,
    Graph,
    Law,
    Network,
    NetworkFile,
    Table,
    Value,
)
from safetyspec.spec.read.data import DATA_KEYS, check_data, column_identity, data, source
from safetyspec.spec.read.forms import DESCRIPTION, Fields, Form, Key
from safetyspec.spec.read.networks import graph, network
from safetyspec.spec.read.sections import Section, check_named, mapped
from safetyspec.spec.read.shapes import (
    distinct,
    expression,
    interval,
    named,
    one_or_more,
    outcome_list,
    scalar,
)
from safetyspec.spec.read.tables import NORMALIZE, cells, pmf
from safetyspec.syntax.nodes import Entries, Node, Scalar
from safetyspec.syntax.tree import Expression

SAMPLES = ("counts", "data")
_ROLES = ("label", "prediction", "score")

RANGE = Form(
    "a variable",
    {
        "between": Key(
            interval,
            "The lowest and the highest that a number in a sample can be.",
            "[0, 50_000]",
            "range interval bounds min max low high outcomes values states type",
            required=True,
        )
    },
    advice=dict.fromkeys(
        ("outcomes", "values", "states", "type"),
        "write the outcomes as in decision: [approve, deny], or a range as in amount: {between: [0, 100]}",
    ),
)


def variables(node: Node) -> tuple[Domain, ...]:
    if isinstance(node, Entries):
        return named(node, _domain, "a mapping from names to outcomes")
    return tuple(Domain(name.text, name.span) for name in distinct(one_or_more(node), "variable"))


def _domain(name: Scalar, node: Node) -> Domain:
    if isinstance(node, Entries):
        return Domain(name.text, name.span, **Fields(RANGE, node).finish())
    return Domain(name.text, name.span, outcome_list(node))


def definitions(node: Node) -> tuple[Value, ...]:
    return named(
        node,
        lambda name, value: Value(name.text, name.span, expression(value)),
        "a mapping from names to expressions",
    )


def confidence(node: Node) -> Expression | None:
    """None stands for `none`."""
    return None if scalar(node, "a level").text.strip().casefold() == "none" else expression(node)


DISTRIBUTION = Form(
    "a distribution",
    {
        "pmf": Key(
            pmf,
            "A table of probabilities, nested by the variables in order or as rows; or uniform.",
            "{heads: 0.5, tails: rest}",
            "probabilities probs p joint joint_pmf table cpt distribution",
        ),
        "counts": Key(
            cells,
            "A sample as a table of whole numbers, nested by the variables in order or as rows.",
            "{heads: 48, tails: 52}",
            "confusion_matrix confusion contingency frequencies rows",
        ),
        "law": Key(
            expression,
            "A named distribution of one variable.",
            "exponential(rate = 0.5)",
            "pdf density family",
        ),
        "network": Key(
            network,
            "A Bayesian network: its nodes, or a BIF file.",
            "{rain: {pmf: {yes: 0.2, no: rest}}}",
            "nodes bayesian_network bayes_net bn bif",
        ),
        "graph": Key(
            graph, "Structure without numbers.", "[employment -> income -> decision]", "edges dag arcs"
        ),
        "data": Key(
            source,
            "Rows in a CSV, TSV, Parquet, JSON Lines or Excel file; a pattern or a list for several.",
            "predictions.csv",
            "file files path csv parquet source dataset",
        ),
        "variables": Key(
            variables,
            "The names of the variables, or a mapping from each name to its outcomes.",
            "{decision: [approve, deny]}",
            "vars outcomes features fields schema states",
            kinds=("pmf", "law", *SAMPLES),
        ),
        "normalize": NORMALIZE,
        "define": Key(
            definitions,
            "More variables, each an expression of the others.",
            "{young: age < 25}",
            "definitions derive derived computed let events",
        ),
        "label": Key(
            expression,
            "The truth: a variable or an event.",
            "repays = yes",
            "target truth ground_truth actual y y_true",
        ),
        "prediction": Key(
            expression,
            "The model's answer: a variable or an event.",
            "score >= 0.5",
            "predicted pred output y_pred y_hat threshold cutoff",
        ),
        "score": Key(
            expression,
            "A number that is higher for the positive class.",
            "p_default",
            "probability proba y_score y_prob",
        ),
        "positive": Key(
            scalar,
            "The positive outcome, when the label or the prediction is not yes/no.",
            "fraud",
            "pos_label positive_class positive_label",
        ),
        "confidence": Key(
            confidence,
            "Make claims about the population behind the rows, at this level.",
            "95%",
            "confidence_level ci alpha significance",
            kinds=SAMPLES,
        ),
        **DATA_KEYS,
        "description": DESCRIPTION,
    },
    kinds=("pmf", "counts", "law", "network", "graph", "data"),
    advice={
        **dict.fromkeys(("type", "kind"), "leave it out: the key that holds the content says the kind"),
        "format": "leave it out: the file's extension says the format",
        "name": "leave it out: a distribution is named by its key",
        "parents": 'it belongs in a node, under "network"',
        **dict.fromkeys(("harms", "requirements", "possibilities", "values"), "it belongs at the top level"),
    },
)


def distributions(node: Node) -> Section:
    check_named(node, DISTRIBUTION)
    return mapped(node, _distribution, "a mapping from names to distributions")


def _distribution(name: Scalar, node: Node) -> Distribution:
    fields = Fields(DISTRIBUTION, node)
    _check_variables(fields)
    if fields.kind == "data":
        check_data(fields)
    found = fields.finish()
    return Distribution(
        name.text,
        name.span,
        _body(fields),
        roles={role: found[role] for role in _ROLES if role in found},
        **{
            key: found[key]
            for key in ("variables", "define", "positive", "confidence", "description")
            if key in found
        },
    )


def _body(fields: Fields) -> Table | Law | Network | NetworkFile | Graph | Data:
    found = fields.found
    match kind := fields.kind:
        case "pmf" | "counts":
            return Table(kind, found[kind], fields.keys[kind].span, found.get("normalize", False))
        case "law":
            return Law((Cell((), found[kind]),), fields.keys[kind].span)
        case "data":
            return data(found)
    structure: Network | NetworkFile | Graph = found.get("network") or found["graph"]
    return structure


def _check_variables(fields: Fields) -> None:
    if "variables" in {*fields.keys, *fields.meant} - fields.found.keys():
        return
    domains: tuple[Domain, ...] = fields.found.get("variables", ())
    if fields.kind == "data":
        names = [Scalar(domain.name, domain.span) for domain in domains]
        fields.faults.attempt(distinct, names, "variable", column_identity)
    elif fields.kind == "law" and (
        len(domains) > 1 or any(each.outcomes or each.between for each in domains)
    ):
        fields.refuse(
            "variables", "a law has one variable, and says itself what it can be", "write only its name"
        )
    elif fields.kind == "pmf":
        for domain in domains:
            if domain.between:
                hint = 'it is for "counts" and "data"; list the outcomes'
                fields.faults.add("misplaced-key", '"between" cannot go with "pmf"', domain.span, hint)
        if fields.found.get("pmf", ()) is None and not (domains and all(each.outcomes for each in domains)):
            hint = f"list them as in {DISTRIBUTION.show('variables')}"
            fields.faults.add(
                "missing-key", "a uniform pmf needs its outcomes", fields.keys["pmf"].span, hint
            )
