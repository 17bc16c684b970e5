"""Read the `distributions` section."""

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.source import identity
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
)
from safetyspec.spec.read.data import DATA_KEYS, check_data, data
from safetyspec.spec.read.forms import DESCRIPTION, Fields, Form, Key
from safetyspec.spec.read.inheritance import Inheritance
from safetyspec.spec.read.networks import ORDERED, graph, interventions, network
from safetyspec.spec.read.sampling import looks
from safetyspec.spec.read.sections import Section, check_named, mapped
from safetyspec.spec.read.shapes import (
    distinct,
    expression,
    interval,
    named,
    named_expressions,
    one_or_more,
    outcome_list,
    scalar,
)
from safetyspec.spec.read.sources import source
from safetyspec.spec.read.tables import NORMALIZE, cells, pmf
from safetyspec.spec.read.units import UNIT_KEYS, check_units, units
from safetyspec.syntax.nodes import Entries, Node, Scalar
from safetyspec.syntax.tree import Expression

SAMPLES = ("counts", "data")
SCORE_OF = "score of "  # with a class after it, the role that is the score of that class
_SIDES = ("label", "prediction")
# The keys that are fields of every `Distribution`.
_SHARED = ("variables", "define", "positive", "confidence", "looks", "do", "draws", "seed", "description")

RANGE = Form(
    "a variable",
    {
        "between": Key(
            interval,
            "The lowest and the highest that a number in a sample can be.",
            "[0, 50_000]",
            "range interval bounds min max low high outcomes values states type",
        ),
        "ordered": ORDERED._replace(required=False),
    },
    kinds=("between", "ordered"),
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
        found = Fields(RANGE, node).finish()
        return Domain(name.text, name.span, found.get("ordered"), found.get("between"), "ordered" in found)
    return Domain(name.text, name.span, outcome_list(node))


def scores(node: Node) -> dict[str, Expression]:
    """Read one score, or one for each class, by the name of its role."""
    if not isinstance(node, Entries):
        return {"score": expression(node)}
    wanted = "a mapping from classes to their scores"
    found = dict(named(node, lambda name, value: (SCORE_OF + name.text, expression(value)), wanted))
    if len(found) < 2:
        hint = "list every class, as in {cat: p_cat, dog: p_dog}, or give one score without its class"
        raise Fault("bad-scores", "a score for each class needs two classes or more", node.span, hint)
    return found


def confidence(node: Node) -> Expression | None:
    """Read a confidence level. Return None for `none`."""
    return None if scalar(node, "a level").text.strip().casefold() == "none" else expression(node)


DISTRIBUTION = Form(
    "a distribution",
    {
        "pmf": Key(
            pmf,
            "A table of probabilities, nested by the variables in order or as rows; or uniform, or unknown.",
            "{heads: 0.5, tails: rest}",
            "probabilities probs p joint joint_pmf table cpt distribution",
        ),
        "counts": Key(
            cells,
            "A sample as a table of whole numbers, nested by the variables in order or as rows.",
            "{heads: 48, tails: 52}",
            "confusion_matrix confusion contingency frequencies",
        ),
        "law": Key(
            expression,
            "A named distribution of one variable.",
            "exponential(rate = 0.5)",
            "pdf density family",
        ),
        "network": Key(
            network,
            "A Bayesian network: its nodes, or a BIF or XMLBIF file.",
            "{rain: {pmf: {yes: 0.2, no: rest}}}",
            "nodes bayesian_network bayes_net bn bif",
        ),
        "graph": Key(
            graph,
            "Structure without numbers: its arrows, or a DOT or dagitty file.",
            "[employment -> income -> decision]",
            "edges dag arcs",
        ),
        "data": Key(
            source,
            "Rows in a CSV, TSV, Parquet, JSON Lines or Excel file; a pattern or a list for several.",
            "predictions.csv",
            "file files path csv parquet source dataset",
        ),
        "from": Key(
            scalar,
            "Another distribution, whose keys this one takes unless it gives its own.",
            "holdout",
            "extends base parent inherit inherits",
        ),
        "do": Key(
            interventions,
            "Nodes to replace, each by an outcome, a number or a new definition.",
            "{treated: yes}",
            "set intervene intervention interventions replace",
            kinds=("network",),
        ),
        "draws": Key(
            expression,
            "Simulate a sample of so many rows from the model.",
            "1_000_000",
            "samples simulate simulations runs",
            kinds=("pmf", "law", "network"),
        ),
        "seed": Key(expression, "Of the draws. The default is 0.", "1", "random_state", kinds=("draws",)),
        "variables": Key(
            variables,
            "The names of the variables, or a mapping from each name to its outcomes.",
            "{decision: [approve, deny]}",
            "vars outcomes features fields schema states",
            kinds=("pmf", "law", "draws", *SAMPLES),
        ),
        "normalize": NORMALIZE,
        "define": Key(
            named_expressions,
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
            scores,
            "A number that is higher for the positive class, or a mapping from each class to its score.",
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
            kinds=(*SAMPLES, "draws"),
        ),
        "looks": Key(
            looks,
            "How many times the check is run as rows are added, or any.",
            "12",
            "runs reruns peeks sequential",
            kinds=SAMPLES,
        ),
        **DATA_KEYS,
        **UNIT_KEYS,
        "description": DESCRIPTION,
    },
    kinds=("pmf", "counts", "law", "network", "graph", "data", "from"),
    alike={"from": "data"},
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
    read = Inheritance(node, _distribution, DISTRIBUTION.kinds).distribution
    return mapped(node, read, "a mapping from names to distributions")


def _distribution(name: Scalar, node: Node) -> Distribution:
    fields = Fields(DISTRIBUTION, node)
    if fields.kind == "from":
        check_units(fields)
    _check_variables(fields)
    if fields.kind in ("data", "from"):
        check_data(fields)
    found = fields.finish()
    roles = {role: found[role] for role in _SIDES if role in found} | found.get("score", {})
    shared = {key: found[key] for key in _SHARED if key in found}
    return Distribution(name.text, name.span, _body(fields), roles=roles, **shared)


def _body(fields: Fields) -> Table | Law | Network | NetworkFile | Graph | Data:
    found = fields.found
    match kind := fields.kind:
        case "pmf" | "counts":
            return Table(kind, found[kind], fields.keys[kind].span, found.get("normalize", False))
        case "law":
            return Law((Cell((), found[kind]),), fields.keys[kind].span)
        case "data":
            return data(found)
        case "from":  # which is left only beside `per`
            return units(found)
    structure: Network | NetworkFile | Graph = found.get("network") or found["graph"]
    return structure


def _check_variables(fields: Fields) -> None:
    """Check `variables` against the kind of distribution, unless that key has a fault of its own."""
    if "variables" in {*fields.keys, *fields.meant} - fields.found.keys():
        return
    domains: tuple[Domain, ...] = fields.found.get("variables", ())
    is_drawn = "draws" in fields.keys
    if fields.kind in ("data", "from"):
        names = [Scalar(domain.name, domain.span) for domain in domains]
        fields.faults.attempt(distinct, names, "variable", identity)
    elif fields.kind == "law":
        if len(domains) > 1 or any(each.outcomes or (each.between and not is_drawn) for each in domains):
            message = "a law has one variable, and says itself what it can be"
            fields.refuse("variables", message, "write only its name")
    elif fields.kind == "network" and is_drawn and not all(each.between for each in domains):
        fields.refuse("variables", "a network says itself what its nodes can be", 'give only "between" here')
    elif fields.kind == "pmf":
        for domain in domains:
            if domain.between:
                hint = 'it is for "counts" and "data"; list the outcomes'
                fields.faults.add("misplaced-key", '"between" cannot go with "pmf"', domain.span, hint)
        if fields.found.get("pmf", ()) is None and not (domains and all(each.outcomes for each in domains)):
            hint = f"list them as in {DISTRIBUTION.show('variables')}"
            span = fields.keys["pmf"].span
            fields.faults.add("missing-key", "a uniform pmf needs its outcomes", span, hint)
