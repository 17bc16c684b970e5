"""Expand `for_columns`: copy a requirement for each column, with that column in place of the placeholder."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from safetyspec.core import limits
from safetyspec.core.diagnostics import AlreadyReported, Fault, listing, suggestion
from safetyspec.spec import draft
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.bind.sides import is_whole
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.tree import Call, Comparison, Expression, Name, children, name_of, walk, with_children

Choice = Mapping[str, str]  # placeholder → column


def expanded(declared: draft.Requirement, scope: Scope) -> list[tuple[Choice, draft.Requirement]]:
    """Return each choice of columns with the requirement that it gives. Several placeholders are crossed."""
    if not declared.for_columns:
        return [({}, declared)]
    for each in declared.for_columns:
        _check_placeholder(each, declared, scope)
    names = [each.name for each in declared.for_columns]
    owners = _distributions(declared, names, scope)
    columns = [_columns(each, owners) for each in declared.for_columns]
    if (count := math.prod(map(len, columns))) > limits.GROUPS:
        message = f"this makes {count:,} results, past the limit of {limits.GROUPS:,}"
        raise Fault("too-large", message, declared.for_columns[0].span)
    choices = (dict(zip(names, chosen, strict=True)) for chosen in product(*columns))
    return [(choice, _filled(declared, choice, owners, scope)) for choice in choices]


def _is_placeholder(part: Expression, names: Sequence[str] | Choice) -> bool:
    return isinstance(part, Name) and not part.backticked and part.parts[-1] in names


def _check_placeholder(placeholder: draft.Placeholder, declared: draft.Requirement, scope: Scope) -> None:
    name, binder = placeholder.name, scope.binder
    taken = (binder.values, binder.possibilities, binder.distributions, binder.metrics.declared, binder.harms)
    if any(name in each for each in taken) or any(name in each.keywords for each in STATISTICS.values()):
        message = f"{name} already has a meaning, so it cannot stand for a column"
        raise Fault("repeated-name", message, placeholder.span, "choose another name, such as column")
    wholes = draft.expressions((declared.claim, declared.given, declared.for_each))
    if not any(_is_placeholder(part, [name]) for whole in wholes for part in walk(whole)):
        hint = f"write {name} where the column goes, as in PSI(live.{name} || dev.{name})"
        raise Fault("nothing-to-restrict", f"this requirement does not use {name}", placeholder.span, hint)


def _distributions(declared: draft.Requirement, names: Sequence[str], scope: Scope) -> list[Namespace]:
    """List the distributions that the claim names, and any that a bare placeholder may be read from."""
    binder = scope.binder
    named = [binder.distribution_name(each.text, each.span) for each in declared.under]
    is_open = False
    stack = [(binder.metrics.written_out(declared.claim), False)]
    while stack:
        part, is_placed = stack.pop()
        if (name := name_of(part)) and len(name.parts) > 1 and name.parts[0] in binder.distributions:
            named.append(name.parts[0])
            is_placed = True
        is_open |= _is_placeholder(part, names) and not is_placed
        stack += [(child, is_placed) for child in reversed(children(part))]
    if not named or (is_open and not declared.under):
        default = binder.default(declared.span.policy)
        named += [default.name] if default else [each.name for each in binder.visible(declared.span.policy)]
    return [binder.namespace(name) for name in dict.fromkeys(named)]


def _columns(placeholder: draft.Placeholder, owners: Sequence[Namespace]) -> list[str]:
    """List the columns that are named, and those of any of the distributions that match a pattern."""
    found: dict[str, str] = {}
    for written in placeholder.columns:
        for name in _matching(written, owners) if "*" in written.parts[0] else written.parts:
            found.setdefault(name.casefold() if _ignore_case(owners, name) else name, name)
    return list(found.values())


def _ignore_case(owners: Sequence[Namespace], name: str) -> bool:
    """Tell whether a name can only be a column of data, where case makes no difference."""
    is_data = (each.declared and isinstance(each.declared.body, draft.Data) for each in owners)
    return all(is_data) and not any(name in each.defines for each in owners)


def _matching(pattern: Name, owners: Sequence[Namespace]) -> list[str]:
    (text,) = pattern.parts
    names = list(dict.fromkeys(name for rows in owners for name in (*rows.schema.variables, *rows.defines)))
    if found := [name for name in names if draft.matches(name, text)]:
        return found
    if not all(rows.columns_known for rows in owners):
        return [text]  # it stands for whichever columns the unopened file has
    if not owners:
        raise Fault("no-distribution", "for_columns needs a distribution", pattern.span)
    if owners[0].binder.may_be_lost(text):
        raise AlreadyReported
    message = f'no column of {listing((rows.name for rows in owners), "or")} matches "{text}"'
    raise Fault("unknown-column", message, pattern.span, suggestion(text, names, "columns"))


def _filled(
    declared: draft.Requirement, choice: Choice, owners: Sequence[Namespace], scope: Scope
) -> draft.Requirement:
    def fill(part: Expression) -> Expression:
        if isinstance(part, Name) and _is_placeholder(part, choice):
            return replace(part, parts=(*part.parts[:-1], choice[part.parts[-1]]), backticked=True)
        return with_children(part, fill)

    claim = fill(declared.claim)
    if categorical := [name for name in choice.values() if _is_categorical(name, owners)]:
        claim = _without_bins(scope.binder.metrics.written_out(claim), categorical)
    given = declared.given and fill(declared.given)
    for_each, waivers = draft.with_expressions((declared.for_each, declared.waivers), fill)
    return replace(declared, claim=claim, given=given, for_each=for_each, waivers=waivers)


def _is_categorical(name: str, owners: Sequence[Namespace]) -> bool:
    """Tell whether no distribution has the column as a number. One with a stray word on one side is."""
    variables = [variable for rows in owners if (variable := rows.variable(name))]
    known = [each for each in variables if not each.unread]
    return bool(known) and all(each.number is None for each in known)


def _without_bins(part: Expression, categorical: Sequence[str]) -> Expression:
    """Remove `bins = n` from each divergence of these columns."""
    if isinstance(part, Call) and any(name.parts[-1] in categorical for name in _bare_arguments(part)):
        return replace(part, sets=tuple(tuple(a for a in each if not _is_bins(a)) for each in part.sets))
    return with_children(part, lambda child: _without_bins(child, categorical))


def _bare_arguments(call: Call) -> Iterator[Name]:
    for argument in (each for arguments in call.sets for each in arguments):
        inner = children(argument) if is_whole(argument) else (argument,)
        yield from (each for each in inner if isinstance(each, Name))


def _is_bins(argument: Expression) -> bool:
    match argument:
        case Comparison(_, (Name(_, ("bins",)), _), ("=",)):
            return True
    return False
