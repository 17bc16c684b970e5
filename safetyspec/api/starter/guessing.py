"""Guess which columns of a file are the label, the model's output, the groups and the like."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from itertools import chain
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.records import record
from safetyspec.core.terms import Variable
from safetyspec.models.data import tallies

_WENT_WELL = ("success", "pass", "passed", "correct", "safe", "solved", "resolved")
_WENT_BADLY = ("unsafe", "harmful", "toxic", "jailbroken", "jailbreak", "violation", "hallucinated", "failed")
# For each role, the words that suggest it in a column's name, the surest first.
WORDS = {
    role: words.split()
    for role, words in {
        "score": "score probability proba prob probabilities likelihood pd p",
        "prediction": "prediction predicted pred predict yhat hat decision approved granted flagged "
        "forecast estimate output",
        "label": "label truth true actual target gold observed expected outcome y class",
        "group": "gender sex race ethnicity group segment region country language band nationality religion",
        "rival": "champion baseline old previous incumbent current legacy",
        # Of an evaluation log: what tells it from other files, and the forms that its results take.
        "log": "prompt question response completion answer doc epoch judge task testcase",
        "result": " ".join((*_WENT_WELL, *_WENT_BADLY, "match acc")),
        "verdict": "verdict grade result judgment judgement outcome value score label",
        "mark": "score rating reward grade value",
        "task": "model provider category task subject topic suite attack difficulty",
    }.items()
}
WEIGHTS = ("weight", "weights", "wt", "sample_weight", "sampling_weight", "survey_weight", "case_weight")
_GRADES = ("grade", "rating", "risk_grade", "rating_grade", "risk_band")
_POSITIVES = {("negative", "positive"), ("neg", "pos"), ("n", "y"), ("f", "t")}
_YES = {"1", "yes", "true", "pos", "positive"}
_NO = {"0", "no", "not", "non", "false", "neg", "negative"}
_MOST_COLUMNS = 30  # that are decoded without a telling name, since each may cost a scan
_MOST_GROUPS = 12
_MOST_NUMBERED = 20  # classes. A column with more whole numbers is an amount.


class CaseResult(NamedTuple):
    """The column of an evaluation log that says how each case went."""

    column: Variable
    higher_is_better: bool
    outcome: str | None = None  # that is counted, unless the column is yes/no or a number
    cutoff: float | None = None  # from which a number is counted

    @property
    def is_rate(self) -> bool:
        return bool(self.outcome or self.cutoff or self.column.event)


@record
class Guess:
    label: Variable | None = None
    prediction: Variable | None = None
    score: Variable | None = None
    class_scores: Mapping[str, Variable] = field(default_factory=dict)  # of several classes, one for each
    is_regression: bool = False
    result: CaseResult | None = None
    groups: tuple[Variable, ...] = ()
    count: Variable | None = None  # named as a column of tallies is
    weight: Variable | None = None
    date: Variable | None = None
    grade: Variable | None = None
    rival: Variable | None = None  # the score of another model
    candidates: tuple[str, ...] = ()  # the other columns that could play a role

    @property
    def kind(self) -> str:
        """Name the kind of file."""
        if self.result or self.is_regression:
            return "an evaluation log" if self.result else "regression"
        if self.label is None or self.label.outcomes is None:
            return "not known"
        return "several classes" if len(self.label.outcomes) > 2 else "binary"

    @property
    def classes(self) -> tuple[str, ...]:
        """List the outcomes that `positive` has to choose from, which are none if both sides are yes/no."""
        if self.is_regression:
            return ()
        return next((outcomes.names for outcomes in _not_yes_no(self.label, self.prediction)), ())

    @property
    def choices(self) -> str:
        """Name the classes for a message, unless they may be people's own values."""
        private = any(outcomes.private for outcomes in _not_yes_no(self.label, self.prediction))
        return "one of the label's outcomes" if private else listing(self.classes, "or")

    @property
    def positive(self) -> str | None:
        """Return the positive class if the names of the outcomes say which it is, as `pos` and `neg` do."""
        names = sorted(self.classes, key=str.casefold)
        alike = len({frozenset(each.keys) for each in _not_yes_no(self.label, self.prediction)}) == 1
        return names[1] if alike and tuple(map(str.casefold, names)) in _POSITIVES else None


def _not_yes_no(*sides: Variable | None) -> list[Outcomes]:
    return [side.outcomes for side in sides if side and side.outcomes and not side.outcomes.yes_no]


def _words(name: str) -> list[str]:
    """Split a name at punctuation, in camelCase, and before a final 0 or 1."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z]|[01]$)", " ", name).casefold())


def _score_of_positive(scores: Sequence[Variable], roles: Guess) -> Variable | None:
    """Choose the score named after the positive class, else after no class, else after the negative one.

    Where the positive class is still to be chosen, so is a score that is named after a class.
    """
    positive = {*_YES, *_words(roles.positive or "")}
    other = _NO | {word for name in roles.classes for word in _words(name)} - positive

    def preference(score: Variable) -> int:
        words = set(_words(score.name))
        if words & other:
            return 2
        return 0 if words & positive else 1

    if roles.classes and not roles.positive and len(scores) > 1:
        return next((score for score in scores if preference(score) == 1), None)
    return min(scores, key=preference, default=None)


def _scores_of_classes(scores: Sequence[Variable], classes: Sequence[str]) -> dict[str, Variable]:
    """Pair each class with the score of the shortest name that holds its own, or pair none."""
    found = {}
    for name in classes:
        named = [each for each in scores if set(_words(name)) <= set(_words(each.name))]
        if not named:
            return {}
        found[name] = min(named, key=lambda each: len(each.name))
    return found if len({each.name for each in found.values()}) == len(classes) else {}


def _rank(name: str, role: str) -> tuple[int, int] | None:
    """Rank how strongly a name suggests a role, lowest first. Return None if it does not."""
    parts = _words(name)
    found = [index for index, word in enumerate(WORDS[role]) if word in parts]
    return (found[0], len(parts)) if found else None


def _is_class(column: Variable) -> bool:
    return column.outcomes is not None


def _is_score(column: Variable) -> bool:
    return column.continuous or (column.name.casefold() == "score" and column.number is not None)


def _is_group(column: Variable) -> bool:
    return column.outcomes is not None and 2 <= column.outcomes.written <= _MOST_GROUPS


def _agree(a: Variable, b: Variable) -> bool:
    return bool(a.outcomes and b.outcomes and set(a.outcomes.keys) == set(b.outcomes.keys))


def _is_quantity(column: Variable) -> bool:
    """Tell whether a column is an amount, and not a class that happens to be numbered."""
    return column.number is not None and (column.outcomes is None or len(column.outcomes) > _MOST_NUMBERED)


def _has_few_classes(column: Variable) -> bool:
    return _is_class(column) and not _is_quantity(column)


def _is_numeric(column: Variable) -> bool:
    return column.number is not None


def _is_rating(column: Variable) -> bool:
    """Tell whether a column is an amount, or a scale of more than two numbers."""
    return column.number is not None and (column.outcomes is None or len(column.outcomes) > 2)


def _is_result(column: Variable) -> bool:
    return bool(column.event or _verdict_word(column))


def _verdict_word(column: Variable) -> str | None:
    """Find the outcome that says whether a case went well, as `pass` or `unsafe` does."""
    names = column.outcomes.names if column.outcomes and len(column.outcomes) <= _MOST_GROUPS else ()
    words = (*_WENT_WELL, *_WENT_BADLY, *(["c"] if set(names) <= set("CIPN") else []))
    return next((name for word in words for name in names if name.casefold() == word), None)


def result_in(column: Variable) -> CaseResult:
    """Tell what a column of results counts, and whether more of it is better."""
    if outcome := _verdict_word(column):
        return CaseResult(column, outcome.casefold() not in _WENT_BADLY, outcome)
    words = set(_words(column.name))
    is_bad = not words.isdisjoint(_WENT_BADLY) or {"attack", "success"} <= words
    return CaseResult(column, is_bad == bool(words & {"not", "no", "non"}))


class _Columns:
    """The columns that have no role yet. One that was given a role is a candidate for that alone."""

    def __init__(self, columns: Mapping[str, Variable], given: Mapping[str, str]) -> None:
        self._columns, self.given = columns, given
        self.free = dict.fromkeys(name for name in columns if name not in given.values())

    def usable(self, names: Iterable[str], fits: Callable[[Variable], bool]) -> Iterator[Variable]:
        for name in list(names):
            with suppress(Fault):  # a column that cannot be read is not needed
                if fits(self._columns[name]):
                    yield self._columns[name]

    def named(self, role: str, fits: Callable[[Variable], bool]) -> Iterator[Variable]:
        if role in self.given:
            return self.usable([self.given[role]], _is_numeric if role == "score" else fits)
        ranks = {name: rank for name in self.free if (rank := _rank(name, role))}
        return self.usable(sorted(ranks, key=ranks.__getitem__), fits)

    def called(self, names: Container[str], fits: Callable[[Variable], bool]) -> Iterator[Variable]:
        return self.usable((name for name in self.free if "_".join(_words(name)) in names), fits)

    def others(self, fits: Callable[[Variable], bool]) -> list[Variable]:
        names = [name for name in self.free if not (_rank(name, "group") or tallies.is_named_like_id(name))]
        return list(self.usable(names[:_MOST_COLUMNS], fits))

    def take(self, candidates: Iterable[Variable]) -> Variable | None:
        if column := next(iter(candidates), None):
            self.free.pop(column.name, None)
        return column

    def predicted_by(
        self, prediction: Variable | None, fits: Callable[[Variable], bool]
    ) -> Iterator[Variable]:
        """Find the column that a prediction is named after, as `price` for `predicted_price`."""
        words = _words(prediction.name) if prediction and "label" not in self.given else []
        return self.called({"_".join(word for word in words if word not in WORDS["prediction"])}, fits)


def guess(
    columns: Mapping[str, Variable], given: Mapping[str, str] | None = None, result: CaseResult | None = None
) -> Guess:
    """Assign the roles by the columns' names, and then by their outcomes.

    `given` names the column of each role that is known, and `result` is that of a known tool's log.
    """
    for recognise in (_regression, _evaluation, _unlabelled_regression, _classification):
        free = _Columns(columns, given or {})
        if found := Guess(result=result) if result else recognise(free):
            break
    assert found is not None
    count = free.take(free.called(tallies.NAMES, lambda _: True))
    weight = free.take(free.called(WEIGHTS, _is_numeric))
    grade = free.take(free.called(_GRADES, _is_group)) if found.label else None
    dates = [] if found.result else free.others(lambda column: column.dates)
    groups = list(free.named("group", _is_group))
    if found.result:
        groups += free.named("task", _is_group)
    elif not groups:
        texts = (each for each in free.others(_is_group) if each.number is None)
        groups = [each for each in texts if not (found.label and _agree(each, found.label))][:2]
    distinct = {column.name: column for column in groups}
    found = replace(found, groups=tuple(distinct.values())[:3], date=next(iter(dates), None))
    candidates = free.others(lambda column: _is_group(column) or _is_quantity(column))
    names = tuple(column.name for column in candidates)
    return replace(found, count=count, weight=weight, grade=grade, candidates=names)


def _regression(free: _Columns) -> Guess | None:
    has_classes = any(free.named("label", _has_few_classes)) and any(
        free.named("prediction", _has_few_classes)
    )
    prediction = free.take(free.named("prediction", _is_quantity))
    label = free.take(chain(free.predicted_by(prediction, _is_rating), free.named("label", _is_rating)))
    if not (label and prediction) or has_classes:
        return None
    # Many numbered classes look like amounts, but a prediction of them is one of the label's own numbers.
    return None if _agree(label, prediction) else Guess(label, prediction, is_regression=True)


def _unlabelled_regression(free: _Columns) -> Guess | None:
    """Recognise a predicted amount where no column could be a class. Its label is the only other amount."""
    prediction = free.take(free.named("prediction", _is_quantity))
    named = chain(free.named("label", _is_class), free.named("prediction", _is_class))
    if not prediction or any(named) or free.others(lambda column: bool(column.event)):
        return None
    amounts = [each for each in free.others(_is_quantity) if not _rank(each.name, "rival")]
    is_settled = len(amounts) == 1 and "label" not in free.given
    return Guess(free.take(amounts) if is_settled else None, prediction, is_regression=True)


def _evaluation(free: _Columns) -> Guess | None:
    """Recognise a log with a result for each case, in place of a label and a model's answer."""
    label = next(free.named("label", _is_group), None)
    if free.given or (label and any(_agree(label, each) for each in free.named("prediction", _is_class))):
        return None
    is_log = any(_rank(name, "log") for name in free.free)
    has_model = any(free.named("score", _is_score)) or any(free.named("prediction", _is_group))
    if has_model and not is_log:
        return None
    judged = (each for each in free.named("verdict", _is_class) if _verdict_word(each))
    marks = free.named("mark", _is_numeric) if is_log and not label else ()
    column = free.take(chain(free.named("result", _is_result), judged, marks))
    return Guess(result=result_in(column)) if column else None


def _classification(free: _Columns) -> Guess:
    scores = list(free.named("score", _is_score)) or list(free.named("prediction", _is_score))
    for column in scores:
        free.take([column])
    prediction = free.take(free.named("prediction", _is_class))
    label = free.take(chain(free.named("label", _is_class), free.predicted_by(prediction, _is_class)))
    # What the names leave open is settled by the outcomes, if they fit in just one way.
    if (known := label or prediction) and not (label and prediction):
        alike = [column for column in free.others(_is_group) if _agree(column, known)]
        partner = free.take(alike) if len(alike) == 1 and not (label and scores) else None
        label, prediction = label or partner, prediction or partner
    elif not known and scores and len(yes_no := free.others(lambda column: bool(column.event))) == 1:
        label = free.take(yes_no)
    roles = Guess(label, prediction)
    rivals = [each for each in scores if _rank(each.name, "rival")]
    if label and label.outcomes and len(label.outcomes) > 2 and "score" not in free.given:
        own = [each for each in scores if each not in rivals]
        return replace(roles, class_scores=_scores_of_classes(own, label.shown))
    score = _score_of_positive([each for each in scores if each not in rivals] or scores, roles)
    rivals += free.named("rival", lambda column: column.continuous)
    return replace(roles, score=score, rival=next((each for each in rivals if score and each != score), None))
