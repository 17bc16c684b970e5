"""Read the `requirements` section."""

import datetime
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from safetyspec.core import outcomes, results
from safetyspec.core.diagnostics import Fault, closest
from safetyspec.spec.draft import Placeholder, Requirement, Waiver
from safetyspec.spec.read.distributions import confidence
from safetyspec.spec.read.faults import Faults, each
from safetyspec.spec.read.forms import DESCRIPTION, Fields, Form, Key
from safetyspec.spec.read.sections import Section, check_named, listed, mapped, written_under
from safetyspec.spec.read.shapes import (
    Entry,
    OneOf,
    distinct,
    entries,
    expression,
    is_empty,
    items,
    named,
    one_or_more,
    scalar,
    text,
)
from safetyspec.syntax.nodes import Entries, Items, Node, Scalar
from safetyspec.syntax.parser import parse
from safetyspec.syntax.tree import Expression, Name

_RELATIONS = {"min": ">=", "minimum": ">=", "at_least": ">=", "max": "<=", "maximum": "<=", "at_most": "<="}


def claim(node: Node) -> tuple[Expression, Scalar]:
    typed = scalar(node, "a claim")
    return parse(typed), _on_one_line(typed)


def _on_one_line(typed: Scalar) -> Scalar:
    return Scalar(" ".join(filter(None, map(str.strip, typed.text.splitlines()))), typed.span)


def distribution_names(node: Node) -> tuple[Scalar, ...]:
    return distinct(one_or_more(node), "distribution")


def groups(node: Node) -> tuple[Expression, ...]:
    return each(_group, distinct(one_or_more(node), "variable"))


def _group(typed: Scalar) -> Expression:
    """Parse a group. A column needs no backticks here, so `age-group` is a name and not a subtraction."""
    word = typed.text.strip()
    if re.fullmatch(r"\w+(, *\w+)+", word):
        raise Fault("wrong-shape", "several variables go in a list", typed.span, f"write [{word}]")
    if not re.fullmatch(r"\w+(-\w+)+", word):
        with suppress(Fault):
            return parse(typed)
    return Name(typed.span, (word,), backticked=True)


def depth(node: Node) -> int:
    if not re.fullmatch("[1-9][0-9]{0,2}", typed := text(node)):
        message = f'depth is a whole number from 1 to 999, not "{typed}"'
        raise Fault("bad-value", message, node.span, "2 takes each variable and each pair of them")
    return int(typed)


SEGMENTS = Form(
    "a search of segments",
    {
        "segments": Key(
            groups,
            "Variables. Each value, and each combination of values, that occurs is a group.",
            "[sex, region]",
            "slices groups by variables columns",
            required=True,
        ),
        "depth": Key(depth, "The most variables in a combination. The default is 2.", "2", "max_depth order"),
    },
)


def for_each(node: Node) -> dict[str, Any]:
    """Read the variables that make the groups and, for segments, their depth."""
    if not isinstance(node, Entries):
        return {"for_each": groups(node)}
    found = Fields(SEGMENTS, node).finish()
    return {"for_each": found["segments"], "depth": found.get("depth", 2)}


def for_columns(node: Node) -> tuple[Placeholder, ...]:
    return named(node, _placeholder, "a mapping from a name to the columns that it stands for")


def _placeholder(name: Scalar, node: Node) -> Placeholder:
    columns = distinct(one_or_more(node), "column")
    names = (Name(each.span, (each.text.strip().strip("`"),), backticked=True) for each in columns)
    return Placeholder(name.text, name.span, tuple(names))


def tags(node: Node) -> tuple[str, ...]:
    return each(text, one_or_more(node))


def date(node: Node) -> datetime.date:
    if outcomes.day(typed := text(node)) is None:
        hint = "write year, month and day: 2027-03-31"
        raise Fault("bad-value", f'"{typed}" is not a date', node.span, hint)
    return datetime.date.fromisoformat(typed)


def group(node: Node) -> tuple[tuple[Scalar, str], ...]:
    return named(node, lambda name, outcome: (name, text(outcome)), "a mapping from variables to outcomes")


WAIVER = Form(
    "a waiver",
    {
        "reason": Key(
            text,
            "Why the gate stays open.",
            "retraining",
            "why because justification description",
            required=True,
        ),
        "until": Key(
            date,
            "The last day (UTC) on which the gate stays open.",
            "2027-03-31",
            "expires expiry expiration expires_on deadline date valid_until",
            required=True,
        ),
        "owner": Key(text, "Who answers for it.", "model risk", "by who approver approved_by author"),
        "group": Key(group, "Limits it to the groups with these outcomes.", "{region: north}", "groups for"),
        "while": Key(
            claim,
            "A claim, judged like the requirement, without which the waiver does not apply.",
            "recall >= 0.5",
            "if when provided condition",
        ),
    },
)
LISTED_WAIVER = WAIVER._replace(
    keys={
        "requirement": Key(scalar, "The id of what is waived.", "credit/fair", "id name", required=True),
        **WAIVER.keys,
    }
)


def waiver(node: Node, form: Form = WAIVER) -> Waiver:
    found = Fields(form, node).finish()
    outcomes_of = dict(found.pop("group", ()))
    condition, typed = found.pop("while", (None, None))
    requirement = found.pop("requirement", None)
    pairs = tuple((name.text.strip(), outcome) for name, outcome in outcomes_of.items())
    terms = results.Waiver(span=node.span, group=pairs, condition=typed and typed.text, **found)
    return Waiver(terms, tuple(outcomes_of), condition, requirement)


def waivers(node: Node) -> tuple[Waiver, ...]:
    return each(partial(waiver, form=LISTED_WAIVER), items(node, "a list of waivers"))


REQUIREMENT = Form(
    "a requirement",
    {
        "require": Key(
            claim,
            "The claim that must hold.",
            "accuracy >= 0.92",
            "claim check assert expect must rule condition constraint expression expr test "
            "metric statistic threshold bound operator value min max",
            required=True,
        ),
        "under": Key(
            distribution_names,
            "The distribution, or a list for one result each.",
            "holdout",
            "distribution dataset data on model using",
        ),
        "given": Key(
            expression,
            "An event that restricts every statistic in the claim.",
            "region = north",
            "where when if filter subset",
        ),
        "for_each": Key(
            for_each,
            "A variable, a list that is crossed, or segments: one result for each group.",
            "gender",
            "by per group groups group_by slice slices segment segments for_all",
        ),
        "for_columns": Key(
            for_columns,
            "A name in the claim, and the columns that it stands for: one result for each. * is a wildcard.",
            "{x: [age, feature_*]}",
            "columns features for_features for_column for_each_column",
        ),
        "skip_groups_below": Key(
            expression,
            "Leave out groups with fewer rows, and name them in the report.",
            "30",
            "min_group_size min_rows min_count min_samples min_n min_support",
        ),
        "confidence": Key(
            confidence,
            "Overrides the sample's confidence; none turns it off.",
            "99%",
            "confidence_level ci alpha significance",
        ),
        "severity": Key(
            OneOf("error", "warning"),
            "A warning is reported and does not close the gate.",
            "warning",
            "level priority warn optional blocking",
        ),
        "waiver": Key(
            waiver,
            "Keep the gate open through a day. The claim is still evaluated and shown.",
            "{reason: retraining, until: 2027-03-31}",
            "waive waived exception exemption skip ignore disabled enabled xfail until expires reason owner",
        ),
        "tags": Key(tags, "Words to select it by, with --tag.", "[fairness]", "labels category"),
        "references": Key(
            tags, "The clauses that it answers to, for reports.", "[CRR 185(b)]", "refs clauses regulation"
        ),
        "description": DESCRIPTION,
    },
    advice={
        **dict.fromkeys(("id", "name"), "leave it out: in a mapping the key is the id"),
        **dict.fromkeys(("within", "tolerance"), "it goes in the claim: require: a = b within 0.005"),
    },
)
LISTED_REQUIREMENT = REQUIREMENT._replace(
    keys={
        "id": Key(text, "Its name in reports. The default is the claim.", "accurate", "name title"),
        **REQUIREMENT.keys,
    },
    advice={word: hint for word, hint in REQUIREMENT.advice.items() if word not in ("id", "name")},
)


def requirements(node: Node) -> Section:
    if is_empty(node):
        return Section()
    if isinstance(node, Entries) and len(node.entries) > 1:  # alone, "require" will do as an id
        check_named(node, REQUIREMENT)
    if not isinstance(node, Items):
        return mapped(node, partial(_requirement, REQUIREMENT), "a list or a mapping of requirements")
    written = items(node)
    explicit = [written_under(item, "id") for item in written]
    repeats = Faults()
    repeats.attempt(distinct, filter(None, explicit), "id")
    found = listed(_with_ids(written, explicit), partial(_requirement, LISTED_REQUIREMENT))
    return found._replace(faults=(*found.faults, *repeats.found))


def _with_ids(written: Sequence[Node], explicit: Sequence[Scalar | None]) -> Iterator[Entry]:
    """Yield each item with a unique id: its `id`, or else its claim, numbered if that is taken."""
    owners = {name.text: name for name in reversed(explicit) if name}
    copies = Counter[str]()
    for item, name in zip(written, explicit, strict=True):
        typed = item if isinstance(item, Scalar) else written_under(item, "require")
        free = wanted = name or _on_one_line(typed or Scalar("", item.span))
        while owners.setdefault(free.text, free) is not free:
            copies[wanted.text] += 1
            free = Scalar(f"{wanted.text} #{copies[wanted.text] + 1}", wanted.span)
        yield free, item


def _requirement(form: Form, name: Scalar, node: Node) -> Requirement:
    if isinstance(node, Scalar):
        return Requirement(name.text, name.span, *claim(node))
    _check_bounds_as_keys(name, node)
    if form is LISTED_REQUIREMENT:
        _check_id_as_key(node)
    found = Fields(form, node).finish()
    found.pop("id", None)
    if "waiver" in found:
        found["waivers"] = (found.pop("waiver"),)
    found |= found.pop("for_each", {})
    if "confidence" in found:
        found["confidence"] = found["confidence"] or "none"
    return Requirement(name.text, name.span, *found.pop("require"), **found)


def _check_bounds_as_keys(name: Scalar, node: Node) -> None:
    """Refuse `{metric: accuracy, min: 0.92}`, as other tools write it, and show that bound as a claim."""
    bounds = [(key, bound) for key in _RELATIONS if (bound := written_under(node, key))]
    if bounds and isinstance(node, Entries) and not written_under(node, "require"):
        metric = written_under(node, "metric") or (name if name.text.isidentifier() else None)
        subject = metric.text if metric else "accuracy"
        claims = " and ".join(f"{subject} {_RELATIONS[key]} {bound.text}" for key, bound in bounds)
        key = next(key for key, _ in entries(node) if key.text in ("metric", *_RELATIONS))
        hint = f"write the bound as a claim: require: {claims}"
        raise Fault("unknown-key", f'a requirement has no key "{key.text}"', key.span, hint)


def _check_id_as_key(item: Node) -> None:
    """Refuse `- accurate: accuracy >= 0.9`, which mixes the list form with the mapping form."""
    if not isinstance(item, Entries) or not item.entries or written_under(item, "require"):
        return
    key, value = item.entries[0]
    known = LISTED_REQUIREMENT.keys
    if closest(key.text, known) or any(key.text in other.synonyms.split() for other in known.values()):
        return
    typed = value if isinstance(value, Scalar) else written_under(value, "require")
    if typed and re.search("[<>=≤≥(]", typed.text):
        hint = (
            'remove the "- " before each requirement, '
            f'or write "- id: {key.text}" with "require: {_on_one_line(typed).text}" below it'
        )
        raise Fault("unknown-key", f'in a list, the id "{key.text}" cannot be a key', key.span, hint)
