"""Read the top level of a spec, which ties the sections into a draft."""

from pathlib import Path

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault, Span
from safetyspec.core.results import Json
from safetyspec.spec.draft import Data, Distribution, Draft
from safetyspec.spec.read.distributions import DISTRIBUTION, distributions
from safetyspec.spec.read.faults import Faults
from safetyspec.spec.read.forms import DESCRIPTION, Fields, Form, Key
from safetyspec.spec.read.harms import harms
from safetyspec.spec.read.metrics import metrics
from safetyspec.spec.read.policies import includes, policy
from safetyspec.spec.read.possibilities import constraints, possibilities
from safetyspec.spec.read.requirements import requirements, waivers
from safetyspec.spec.read.sections import ANY_NAME, Section, written_under
from safetyspec.spec.read.shapes import expression, is_empty, scalar, text
from safetyspec.spec.read.values import values
from safetyspec.syntax.nodes import Items, Node, Scalar

FORMAT = 1
_NAMING = ("distributions", "possibilities", "values", "metrics", "harms")
_IN_DISTRIBUTION = [name for name in DISTRIBUTION.keys if name != "description"]
_IN_REQUIREMENT = (
    "given",
    "for_each",
    "for_columns",
    "skip_groups_below",
    "severity",
    "waiver",
    "references",
    "tags",
)
_IN_METADATA = ("owner", "author", "team", "date", "license")


def format_version(node: Node) -> int:
    version = outcomes.exact(typed := text(node))
    if version is not None and version > FORMAT:
        message = f"this spec is in format {typed}, and this safetyspec reads only format {FORMAT}"
        raise Fault("newer-format", message, node.span, "upgrade safetyspec")
    if version != FORMAT:
        hint = f'write safetyspec: {FORMAT}; the version of your own spec goes under "version"'
        raise Fault("bad-value", f'there is no format "{typed}"', node.span, hint)
    return FORMAT


def metadata(node: Node) -> Json:
    if isinstance(node, Scalar):
        return node.text
    if isinstance(node, Items):
        return [metadata(item) for item in node.items]
    return {key.text: metadata(value) for key, value in node.entries}


SPEC = Form(
    "a spec",
    {
        "safetyspec": Key(
            format_version, "The version of the format.", "1", "format schema_version spec_version"
        ),
        "name": Key(text, "The spec's name in reports.", "Lending model", "title id system"),
        "version": Key(text, "Your own version of the spec.", "2.1.0", "revision"),
        "description": DESCRIPTION,
        "metadata": Key(
            metadata, "Anything of your own, copied to the report.", "{owner: model risk}", "meta info"
        ),
        "under": Key(scalar, "The default distribution.", "holdout", "default default_distribution"),
        "policy": Key(
            policy,
            "Makes this file a policy, which specs include.",
            "{parameters: {floor: {default: 0.75, between: [0.7, 1]}}}",
        ),
        "include": Key(
            includes,
            "Policies whose requirements this spec must meet too.",
            "{credit: ../policies/credit.yaml}",
            "includes import imports extends policies",
        ),
        "values": Key(
            values,
            "Named numbers and expressions, or files of numbers.",
            "{floor: 92%}",
            "constants parameters params vars thresholds settings",
        ),
        "metrics": Key(
            metrics,
            "Named formulas, each written out where it is used.",
            "{gini: 2 * auc - 1}",
            "metric formulas functions macros",
        ),
        "possibilities": Key(
            possibilities,
            "What nobody knows. A requirement must hold for every possible value.",
            "{default_rate: {between: [3%, 8%]}}",
            "possibility_sets unknowns uncertainty epistemic scenarios worlds assumptions",
        ),
        "constraints": Key(
            constraints,
            "Claims about unknowns and values. A world that breaks one is ruled out.",
            "[employed + unemployed <= 95%]",
        ),
        "distributions": Key(
            distributions,
            "What is known: tables, laws, networks, graphs and data.",
            "{coin: {pmf: {heads: 0.5, tails: rest}}}",
            "pmfs joint_pmf joint_pmfs pdfs probabilities tables model models datasets samples "
            "networks graphs bayesian_network random_variables aleatoric " + " ".join(_IN_DISTRIBUTION),
        ),
        "harms": Key(
            harms,
            "What hurts: events and their costs.",
            "{bad_loan: {when: decision = grant and repays = no, cost: 8000}}",
            "hazards risks costs losses outcomes failures",
        ),
        "harm_threshold": Key(
            expression,
            "A cost strictly above this is a harm. The default is 0.",
            "1000",
            "cost_threshold threshold cost_limit max_cost",
        ),
        "requirements": Key(
            requirements,
            "What must hold: a mapping from ids to claims, or a list of claims.",
            "{accurate: accuracy >= 0.92}",
            "checks tests rules assertions claims gates criteria expectations require "
            "min max accuracy independence fairness safety_requirements",
        ),
        "waivers": Key(
            waivers,
            "Waivers, each of one requirement of this spec or of its policies.",
            "[{requirement: credit/fair, reason: retraining, until: 2027-03-31}]",
            "exceptions exemptions",
        ),
    },
    advice={
        **{
            name: f"it belongs in a distribution: distributions: {{holdout: {{{DISTRIBUTION.show(name)}}}}}"
            for name in _IN_DISTRIBUTION
        },
        **dict.fromkeys(_IN_REQUIREMENT, 'it belongs in a requirement, beside "require"'),
        **{name: f"your own keys go under metadata: {{{name}: ...}}" for name in _IN_METADATA},
    },
)


def _no_requirements(span: Span) -> Fault:
    hint = f"a spec needs at least one, for example, {SPEC.show('requirements')}"
    return Fault("no-requirements", "the spec has no requirements", span, hint)


def read_spec(path: Path, root: Node | None, faults: Faults) -> Draft:
    """Build a draft of all that is sound in a document. Raise if nothing in it can be read."""
    if root is None or is_empty(root):
        raise _no_requirements(root.span if root else Span(path.as_posix(), 1, 1, 0, ""))
    if version := written_under(root, "safetyspec"):
        format_version(version)  # the keys of another format would only give noise
    fields = Fields(SPEC, root)
    faults.found.extend(fields.faults.found)
    found = fields.found
    found.pop("safetyspec", None)
    lost = fields.meant | (fields.keys.keys() - found.keys())
    if "policy" in found:
        found["policy"], parameters = found["policy"]
        own = found.get("values", Section())
        found["values"] = Section(*(first + second for first, second in zip(parameters, own, strict=True)))
    sections: dict[str, Section] = {key: value for key, value in found.items() if isinstance(value, Section)}
    has_requirements = "include" in found or sections.get("requirements", Section()).names
    if not has_requirements and lost.isdisjoint(("requirements", "include")):
        faults.found.append(_no_requirements(fields.keys.get("requirements", root).span).diagnostic)

    broken = _broken({key: each for key, each in sections.items() if key in _NAMING}, faults)
    for key, each in sections.items():
        faults.found.extend(each.faults)
        found[key] = tuple(one for one in each.sound if key not in _NAMING or one.name not in broken)
    _refuse_taken_prefixes(found.get("distributions", ()), faults)
    if whole := next(
        (key for key in (*_NAMING, "under", "requirements", "policy", "include") if key in lost), None
    ):
        broken[ANY_NAME] = whole
    return Draft(path, broken=broken, includes=found.pop("include", ()), **found)


def _refuse_taken_prefixes(declared: tuple[Distribution, ...], faults: Faults) -> None:
    """Log each joined file that is named like a distribution, which would answer for its columns."""
    names = {each.name for each in declared}
    for entry in (entry for each in declared if isinstance(each.body, Data) for entry in each.body.join):
        if entry.name in names:
            message = f'"{entry.name}" is a distribution, so it cannot be the prefix of joined columns too'
            faults.add("repeated-name", message, entry.span, "give one of them another name")


def _broken(sections: dict[str, Section], faults: Faults) -> dict[str, str]:
    """Map each unusable name, which is faulty or declared twice, to its section."""
    broken: dict[str, str] = {}
    first: dict[str, tuple[str, Span]] = {}
    for key, section in sections.items():
        sound = {declared.name for declared in section.sound}
        for name in section.names:
            if name.text not in sound:
                broken.setdefault(name.text, key)
            if name.text in first and name.text != ANY_NAME:
                where, span = first[name.text]
                message = f'"{name.text}" is already declared under "{where}", on line {span.line}'
                hint = "values, metrics, possibilities, harms and distributions share one set of names"
                faults.add("repeated-name", message, name.span, hint)
                broken.setdefault(name.text, where)
            first.setdefault(name.text, (key, name.span))
    return broken
