"""Pair requirements, and find every edit that makes one easier or harder to pass."""

from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property
from itertools import starmap, zip_longest
from operator import attrgetter

from safetyspec.core.diagnostics import listing
from safetyspec.core.operators import DOWN, EITHER, UP
from safetyspec.review.diff import distributions, policies, waivers
from safetyspec.review.diff.direction import (
    UNCHANGED,
    DirectionAnalysis,
    Edit,
    Moves,
    from_to,
    merged,
    scaled,
    unknown_direction,
)
from safetyspec.review.diff.normal import normal
from safetyspec.review.diff.pairing import paired
from safetyspec.review.diff.version import Version
from safetyspec.spec import draft
from safetyspec.spec.bound import dependencies
from safetyspec.spec.claims import GroupAggregate, Measure, Place, measures
from safetyspec.spec.draft import Requirement
from safetyspec.spec.policies.standalone import is_placeholder
from safetyspec.statistics.support import POPULATED
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Expression, Numeral

# Requirements pair by the first of these that they agree in.
_KEYS = (
    "id",
    "text population options",
    "subject population options",
    "text population",
    "subject population",
    "text",
    "subject",
)


class Entry:
    """A requirement of one version, with the keys that it is paired by."""

    def __init__(self, declared: Requirement, version: Version, names: frozenset[str]) -> None:
        self.declared, self._version = declared, version
        self.claim = normal(declared.claim, names)

    @property
    def id(self) -> str | None:
        """Return the name that the author gave it. A default name depends on the order of the list."""
        name = self.declared.name
        return None if self.declared.text.text in (name, name.rpartition(" #")[0]) else name

    @property
    def text(self) -> str:
        return show(self.claim)

    @cached_property
    def subject(self) -> str | None:
        return self._version.subject(self.claim) or None

    @cached_property
    def population(self) -> Hashable:
        each = self.declared
        groups = frozenset(map(normal, each.for_each)), each.depth, frozenset(_columns(each))
        return frozenset(name.text for name in each.under), each.given and normal(each.given), groups

    @cached_property
    def options(self) -> Hashable:
        each = self.declared
        numbers = (
            normal(x) if isinstance(x, Expression) else x for x in (each.confidence, each.skip_groups_below)
        )
        return (
            each.severity,
            tuple(waiver.terms.until for waiver in each.waivers),
            frozenset(each.tags),
            *numbers,
        )


def pairs(analysis: DirectionAnalysis) -> list[tuple[Entry | None, Entry | None]]:
    old, new = (
        [Entry(each, version, analysis.declared) for each in version.draft.requirements]
        for version in (analysis.old, analysis.new)
    )
    return paired(old, new, (attrgetter(*names.split()) for names in _KEYS))


class Pair:
    """One requirement in both versions. Up is easier to pass."""

    def __init__(self, old: Entry, new: Entry, analysis: DirectionAnalysis) -> None:
        self.old, self.new, self.analysis = old.declared, new.declared, analysis
        self.claims = old.claim, new.claim
        self.before, self.after = analysis.old.answering(self.old), analysis.new.answering(self.new)
        self.bound = analysis.old.bound.get(self.old.name, [])
        self.skipping = self._skipping()

    def _skipping(self) -> Moves:
        old, new = self.old.skip_groups_below, self.new.skip_groups_below
        if old is None and new is None:
            return UNCHANGED
        none = Numeral(self.new.span, "0", 0)
        least = (old or none, new or none)
        return self._at("skip_groups_below", *least).of_claims(*least)

    def _edit(self, key: str, old: object, new: object) -> Edit:
        return Edit(self.new.name, f"{key}: {from_to(old, new)}", self.new.span)

    def _at(self, key: str, old: object, new: object) -> DirectionAnalysis:
        return replace(self.analysis, edit=self._edit(key, old, new))

    def moves(self) -> Moves:
        claim = self._claim()
        own = [claim, *self._restrictions(), *self._confidence(), *self._worlds(), *self._gating()]
        own.append(policies.rehoming(self.old, self.new, self.analysis))
        if self.skipping:
            own += self._groups()
        is_another = any(edit.span is self.new.text.span and not way for edit, way in claim.items())
        moves = merged([*own, *self._under(is_another)])
        # Other groups never only tighten: too few of them, or an undefined one, may have been inconclusive.
        return {edit: EITHER if way == DOWN and edit in self.skipping else way for edit, way in moves.items()}

    def _claim(self) -> Moves:
        old, new, analysis = self.old, self.new, self.analysis
        named = [name.text for name in old.under if name.text in analysis.new.distributions]
        unders: Sequence[str | None] = named or (None,)
        if old.for_columns or new.for_columns:
            unders = ()  # a placeholder has no one range
        scopes = [
            [each.binder.scope.but(under=name) for name in unders] for each in (analysis.old, analysis.new)
        ]
        # Where the text is the same, a difference lies in a metric, so the claims are shown written out.
        shown = (old.claim, new.claim) if old.text.text == new.text.text else (old.text.text, new.text.text)
        return replace(
            analysis,
            edit=Edit(new.name, from_to(*shown), new.text.span),
            scopes=(scopes[0], scopes[1]),
            groups=scaled(self.skipping, DOWN),
            restricting=frozenset(self._restricting() if analysis.worlds else ()),
            values={},
        ).of_normal(*self.claims)

    def _groups(self) -> Iterator[Moves]:
        """Yield how skipping groups acts in `for_each`, a condition, a definition or a model's numbers."""
        if self.old.for_each:
            yield self.skipping
        terms = [term for each in self.bound for term in each.terms]
        inner = (*measures(*terms), *(term for each in self.bound for term in each.terms[1:]))
        leaves = dependencies(inner, self.analysis.old.spec.sources)
        if not self.bound or any(isinstance(leaf, GroupAggregate) for leaf in leaves):
            yield unknown_direction(self.skipping)

    def _restricting(self) -> set[str]:
        """Find the unknowns that decide which rows and which groups there are."""
        if not self.bound and (self.old.given or self.old.for_each):
            return set(self.analysis.worlds)
        places = [
            Measure(POPULATED, (Place(name),), (part,), "", None)
            for each in self.bound
            for name, part in (*each.given, *each.for_each)
        ]
        return self.analysis.old.usage.unknowns(places, past=())

    def _worlds(self) -> Iterator[Moves]:
        """Yield the moves of edited worlds. More is stricter, with confidence also inside `possible`."""
        old, worlds = self.old, self.analysis.worlds
        if not worlds:
            return
        terms = [term for each in self.bound for one in each.with_conditions for term in one.terms]
        usage = self.analysis.old.usage
        confident = any(level for name in self.before for level in self._levels(name))
        read = usage.unknowns(terms, past=()) if confident else usage.unknowns(terms)
        # Where there was no group at all, another world may bring one.
        unclear = self._restricting() if old.for_each and (old.given or old.skip_groups_below) else set()
        for name in read if self.bound else worlds:
            yield scaled(worlds.get(name, UNCHANGED), EITHER if name in unclear else DOWN)

    def _restrictions(self) -> Iterator[Moves]:
        old, new = self.old, self.new
        if old.given or new.given:
            yield unknown_direction(self._at("given", old.given, new.given).of_rows(old.given, new.given))
        if old.for_columns or new.for_columns:
            yield self._for_columns()
        if old.depth or new.depth:
            yield from self._segments()
        elif old.for_each or new.for_each:
            before, after = (sorted(each.for_each, key=show) for each in (old, new))
            analysis = self._at("for_each", listing(map(show, before)), listing(map(show, after)))
            yield unknown_direction(*starmap(analysis.of_rows, zip_longest(before, after)))

    def _for_columns(self) -> Moves:
        """Compare the columns. More are stricter, unless a name stands for columns in only one version."""
        old, new = _columns(self.old), _columns(self.new)
        if old == new:
            return UNCHANGED
        shown = (
            listing(f"{name} = {column}" for name, column in sorted(each)) for each in (old - new, new - old)
        )
        same_names = {name for name, _ in old} == {name for name, _ in new}
        return {self._edit("for_columns", *shown): _by_inclusion(old, new) if same_names else EITHER}

    def _segments(self) -> Iterator[Moves]:
        """Compare two searches of segments. More variables or a greater depth are stricter."""
        old, new = ({normal(variable) for variable in each.for_each} for each in (self.old, self.new))
        analysis = self._at("for_each", *map(_shown_groups, (self.old, self.new)))
        yield unknown_direction(*(analysis.of_rows(each, each) for each in old & new))
        if not (self.old.depth and self.new.depth):
            yield {analysis.edit: EITHER}
            return
        if old != new:
            # Where every segment was too small, another variable may bring the first result that can pass.
            may_pass = old < new and self.old.skip_groups_below is not None
            yield {analysis.edit: EITHER if may_pass else _by_inclusion(old, new)}
        if self.old.depth != self.new.depth:
            yield {analysis.edit: DOWN if self.old.depth < self.new.depth else UP}

    def _under(self, is_another_claim: bool) -> Iterator[Moves]:
        old, new = ({name.text for name in each.under} for each in (self.old, self.new))
        if old == new and self.before == self.after:
            return
        edit = self._edit("under", listing(sorted(old)), listing(sorted(new)))
        if old != new:
            # Leaving it out is the same as naming the one distribution that can answer.
            old = old or set(self.before if len(self.before) == 1 else ())
            new = new or set(self.after if len(self.after) == 1 else ())
        if old != new:
            yield {edit: DOWN if old and old < new else UP if new and new < old else EITHER}
        elif self.before != self.after and not is_another_claim:
            shown = (listing(sorted(each), "or") for each in (self.before, self.after))
            message = f"the distribution that answers it: {from_to(*shown)}; name one with under"
            yield {Edit(self.new.name, message, self.new.span): EITHER}

    def _levels(self, sample: str) -> list[Expression | None]:
        levels = []
        for requirement, version in ((self.old, self.analysis.old), (self.new, self.analysis.new)):
            declared = version.distributions.get(sample)
            level = requirement.confidence or (declared and declared.confidence)
            levels.append(level if isinstance(level, Expression) else None)
        return levels

    def _confidence(self) -> Iterator[Moves]:
        if self.old.confidence is None and self.new.confidence is None:
            return
        version = self.analysis.new
        bound = [one for each in version.bound.get(self.new.name, ()) for one in each.with_conditions]
        earlier = [one for each in self.bound for one in each.with_conditions]
        # A model's numbers may come from a sample too.
        samples = {name for each in (*earlier, *bound) for name in each.confidence}
        read = self.after.union(*map(version.usage.distributions, bound))
        samples |= {name for name in read if _is_sample(version.distributions[name])}
        for sample in sorted(samples):
            old, new = self._levels(sample)
            if self.old.confidence is None and is_placeholder(version.distributions.get(sample)):
                yield {self._edit("confidence", "that of the including spec", new): EITHER if new else UP}
            else:
                yield scaled(distributions.confidence(old, new, self._at("confidence", old, new)), DOWN)

    def _gating(self) -> Iterator[Moves]:
        old, new = self.old, self.new
        if old.severity != new.severity:
            yield {
                self._edit("severity", old.severity, new.severity): UP if old.severity == "error" else DOWN
            }
        yield from waivers.moves(old, new, self.analysis)
        if set(old.tags) != set(new.tags):
            edit = self._edit("tags", listing(old.tags), listing(new.tags))
            yield {edit: DOWN if set(old.tags) < set(new.tags) else EITHER}


def _columns(declared: Requirement) -> set[tuple[str, str]]:
    return {(each.name, column.parts[0]) for each in declared.for_columns for column in each.columns}


def _by_inclusion(old: Set[Hashable], new: Set[Hashable]) -> int:
    """Return the direction of a change to what a claim must hold for."""
    return DOWN if old < new else UP if new < old else EITHER


def _shown_groups(declared: Requirement) -> str:
    variables = listing(sorted(map(show, declared.for_each)))
    return f"segments of {variables} to depth {declared.depth}" if declared.depth else variables


def _is_sample(declared: draft.Distribution) -> bool:
    return isinstance(declared.body, draft.Data) or getattr(declared.body, "kind", None) == "counts"
