"""Explain one requirement, in the ways that fit what its claim reads."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from safetyspec.core import terms
from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.explanation import Contribution, Explanation
from safetyspec.core.joint import Undefined
from safetyspec.core.terms import TRUE, Term, Variable, apply
from safetyspec.engine.causes import columns, models
from safetyspec.engine.causes.search import Search, pairable
from safetyspec.engine.causes.subject import Subject, subject_of, worst_world
from safetyspec.engine.evaluator import Evaluator
from safetyspec.models.data import clusters
from safetyspec.models.data.distribution import DataDistribution
from safetyspec.models.data.selection import filter_of
from safetyspec.spec import claims, draft
from safetyspec.spec.bind.binder import Binder
from safetyspec.spec.bound import Requirement, Spec
from safetyspec.spec.claims import Measure
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.tree import Expression

_CONFIDENCE = 0.95  # of a requirement that has none


def without_unknown_cells(spec: Spec) -> Spec:
    """Drop the rows that lack a cell where `missing: unknown` would bound it, to get one number."""
    sources = dict(spec.sources)
    for name, source in spec.sources.items():
        if isinstance(data := source.distribution, DataDistribution) and data.missing == "unknown":
            sources[name] = replace(
                source, distribution=DataDistribution(data.dataset, "drop", data.where, data.span)
            )
    return replace(spec, sources=sources)


class Explainer:
    """Explain one requirement. A method may raise `Pending`, and keeps its work for the next call."""

    def __init__(
        self, requirement: Requirement, spec: Spec, binder: Binder, by: Sequence[Expression]
    ) -> None:
        self._requirement, self._spec, self._binder, self._by = requirement, spec, binder, by

    @cached_property
    def _evaluator(self) -> Evaluator:
        return worst_world(self._requirement, self._spec)

    @cached_property
    def _subject(self) -> Subject | None:
        return subject_of(self._requirement.claim, self._evaluator)

    @cached_property
    def _samples(self) -> dict[str, DataDistribution]:
        """Map the name of each file's distribution that the subject reads to it. The first is searched."""
        names = claims.restrictable(self._subject.term) if self._subject else []
        found = {name: self._spec.sources[name].distribution for name in names}
        return {name: each for name, each in found.items() if isinstance(each, DataDistribution)}

    def explanation(self) -> Explanation:
        separations = tuple(models.separations(self._requirement.claim, self._evaluator))
        found = Explanation(separations=separations, under=self._requirement.place)
        if self._by and not self._samples:
            raise Fault(
                "no-sample", "--by names columns to search, and this claim bounds no statistic of data"
            )
        if (subject := self._subject) is None:
            note = "the claim is no inequality, so it has no value to break down"
            return found if separations else replace(found, notes=(note,))
        value = float(subject.evaluator.number(subject.term))
        found = replace(
            found, statistic=subject.text, value=value, influences=tuple(models.influences(subject))
        )
        if self._samples:
            return self._with_segments(found)
        with suppress(Undefined):
            if (mean := subject.as_mean()) and (parts := models.contributions(*mean)):
                return _with_contributions(found, subject, parts)
        if found.influences or separations:
            return found
        return replace(found, notes=("there is no column, discrete variable or unknown to break it down by",))

    def _with_segments(self, found: Explanation) -> Explanation:
        search, notes = self._search
        subject = search.subject
        if any(each.statistic is STATISTICS["count"] for each in claims.measures(subject.term)):
            return replace(found, notes=("a count of rows is smaller in every segment, so none is searched",))
        value = float(subject.evaluator.number(subject.term))
        segments, searched, doubts = search.run(self._variables)
        notes = (*notes, *doubts)
        paired = {each.name for each in pairable(self._variables)}
        if alone := [each.name for each in self._variables if each.name not in paired]:
            notes = (
                *notes,
                f"searched alone, and not in pairs: {listing(alone, most=5)}; --by chooses columns",
            )
        if not self._variables:
            notes = (*notes, "there is no other column to search; --by names one")
        return replace(
            found,
            statistic=subject.text,
            value=value,
            segments=tuple(segments),
            searched=searched,
            confidence=1 - search.alpha if search.alpha and not doubts else None,
            notes=notes,
        )

    @cached_property
    def _search(self) -> tuple[Search, tuple[str, ...]]:
        """Set up the search of the first sample, with notes on how it departs from the claim."""
        assert self._subject is not None
        (name, data), *others = self._samples.items()
        subject, notes = _as_proportion(self._subject), []
        if others:
            notes.append(f"the segments are of {name}; the other samples are taken whole")
        if dropped := subject.evaluator.result(subject.term).evidence.get("dropped_rows"):
            notes.append(f"rows that lack a cell of the statistic are in no segment: {dropped:,}")
        alpha = 1 - self._requirement.confidence.get(name, _CONFIDENCE)
        declared = self._binder.distributions[name].body
        try:
            if isinstance(declared, draft.Data) and declared.cluster is None:
                clusters.refuse_repeated_ids(data.dataset, data.where)
        except Fault as fault:
            alpha = 0
            notes.append(f"no segment is tested, since an id repeats: {fault.diagnostic.hint}")
        return Search(self._requirement, subject, name, alpha, self._binder.options.progress), tuple(notes)

    @cached_property
    def _variables(self) -> list[Variable]:
        (name, data), *_ = self._samples.items()
        subject, rows = self._search[0].subject, self._binder.namespace(name)
        named = [claims.unrestricted(rows.scope.bind(each)) for each in self._by]
        for variable, expression in zip(named, self._by, strict=True):
            if not terms.columns(variable.term):
                raise Fault(
                    "no-variable", f"{variable.name} is no column, so it makes no segments", expression.span
                )
        resolved = [claims.with_terms(each, subject.evaluator.resolve) for each in named]
        chosen = resolved or list(columns.candidates(rows, data.dataset, subject.term))
        return columns.discretised(chosen, subject.evaluator.view(name), data.dataset)

    def rows_against(self) -> tuple[DataDistribution, Term]:
        """Return a sample, and the event of its rows that count against the proportion or the harms."""
        subject = self._subject
        if subject is not None and self._samples:
            (name, data), *_ = self._samples.items()
            harms = [each for each in self._spec.harms if each.source == name]
            harms = [each for each in harms if each.declared.name in self._requirement.harms]
            mean = subject.as_mean()
            if mean and (subject.is_of_event or harms):
                view, term = mean
                return data, _event(data, [*view.condition.all_events, apply(">", term, 0)], subject)
            if harms:
                harmful = subject.evaluator.resolve(apply("or", *(each.harmful for each in harms)))
                events = subject.evaluator.view(name).condition.all_events
                return data, _event(data, [*events, harmful], subject)
        hint = "it takes a bound on a proportion, a count or a harm of data, such as recall >= 0.9"
        raise Fault("no-rows-against", "--rows cannot tell which rows count against this claim", hint=hint)


def _event(data: DataDistribution, events: list[Term], subject: Subject) -> Term:
    """Join events to `where`, leaving out the rows that lack a cell or stand for no case."""
    where = subject.evaluator.unrestricted().resolve(data.where)
    counts = apply(">", data.dataset.mass, 0)
    return filter_of(data.dataset, where, [*events, counts], (), ()).complete


def _as_proportion(subject: Subject) -> Subject:
    """Replace a count of an event by its probability, which segments of any size can be compared in."""
    term = subject.term
    if not isinstance(term, Measure) or term.statistic is not STATISTICS["count"] or term.inputs == (TRUE,):
        return subject
    return replace(subject, term=replace(term, statistic=STATISTICS["p"], text=f"the rate of {term.text}"))


def _with_contributions(found: Explanation, subject: Subject, parts: Sequence[Contribution]) -> Explanation:
    """Attach the parts, each with the claim's own probability where they are of its complement."""
    if subject.worse < 0 and subject.is_of_event:
        parts = [each._replace(value=1 - each.value) for each in parts]
        found = replace(
            found, notes=(f"the shares are of 1 − {subject.text}, which counts against the claim",)
        )
    return replace(found, contributions=tuple(parts))
