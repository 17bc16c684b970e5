"""Word the hints for names that are unknown or hidden. Nothing here decides what a name means."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from safetyspec.core.diagnostics import closest, listing
from safetyspec.spec.bind.harms import HARM_VARIABLES
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.scope import Scope
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.mistakes import half_width
from safetyspec.syntax.printer import show, show_name, show_outcome
from safetyspec.syntax.tree import Expression, Name, with_children

_SPELT_OTHERWISE = {
    "P": "pr prob probability rate",
    "P(label)": "prevalence base_rate",
    "E or mean": "avg average",
    "var": "variance",
    "sd": "std stdev stddev",
    "quantile(x, 95%)": "percentile",
    "auc": "roc_auc auc_roc auroc roc_auc_score",
    "auc(average = macro)": "roc_auc_ovr macro_auc",
    "average_precision": "average_precision_score pr_auc auc_pr aucpr",
    "accuracy": "accuracy_score",
    "error_rate": "zero_one_loss",
    "balanced_accuracy": "balanced_accuracy_score",
    "top_k_accuracy(k = 2)": "top_k_accuracy_score",
    "recall": "true_positive_rate recall_score",
    "precision": "precision_score",
    **{f"{name}(average = macro)": f"{name}_macro macro_{name}" for name in ("f1", "precision", "recall")},
    "accuracy, which is what a micro average comes to": "f1_micro precision_micro recall_micro micro_f1",
    "accuracy, which is what weighted recall comes to": "recall_weighted",
    "f1(average = macro), or f1(class = …) for each class: there is no weighted average": "f1_weighted",
    "precision(average = macro), or precision(class = …): there is no weighted average": "precision_weighted",
    "kappa": "cohen_kappa cohens_kappa cohen_kappa_score",
    "mcc": "matthews_corrcoef matthews",
    "log_loss, of which less is better": "neg_log_loss logloss",
    "mae, of which less is better": "mean_absolute_error neg_mean_absolute_error",
    "rmse, of which less is better": "root_mean_squared_error neg_root_mean_squared_error",
    "r2": "r2_score r_squared",
    "spearman(x, y)": "spearmanr",
    "corr(x, y)": "pearson pearsonr",
    "E(abs((prediction - label) / label))": "mape mean_absolute_percentage_error",
    "median(abs(prediction - label))": "median_absolute_error",
    "max(abs(prediction - label))": "max_error",
    "fpr": "false_positive_rate",
    "fnr": "false_negative_rate miss_rate",
    "1 - precision": "fdr",
    "f1": "f1_score",
    "brier, of which less is better": "brier_score brier_score_loss neg_brier_score",
    "E((prediction - label)^2)": "mse mean_squared_error neg_mean_squared_error",
    "gap(selection_rate by group)": "demographic_parity statistical_parity",
    "ratio(selection_rate by group)": "disparate_impact",
    "gap(recall by group)": "equal_opportunity",
    "max(gap(recall by group), gap(fpr by group))": "equalized_odds",
}

# Names that people try, which could mean several things or are spelt otherwise here.
ADVICE = {
    "gini": "gini has three meanings: write gini_impurity(x) for the impurity, theil(x) for inequality, "
    "or somers_d for a scorecard's Gini, which is 2 * auc - 1",
    "log": "say which logarithm: ln, log2 or log10",
    "sum": "on a sample, write count * E(x)",
    **{name: f"write {form}" for form, names in _SPELT_OTHERWISE.items() for name in names.split()},
}


def for_unknown_name(parts: Sequence[str], scope: Scope) -> str | None:
    """Say where the name would be valid, or else suggest the closest name that is."""
    rows, word = scope.rows, ".".join(parts)
    if hint := _misuse(parts, scope):
        return hint
    match = closest(word, (each for each in _known_names(parts, scope) if each != word))
    if rows is None and word.casefold() in ADVICE and (match is None or match in STATISTICS):
        return ADVICE[word.casefold()]
    if match:
        return f'did you mean "{match}"?'
    others = [each for each in rows.names() if each != word] if rows else []  # a role is not its own column
    return f"its variables are {listing(map(show_name, others))}" if others else None


def _misuse(parts: Sequence[str], scope: Scope) -> str | None:
    """Explain a name that means something in another place or form."""
    binder, rows, word = scope.binder, scope.rows, ".".join(parts)
    owners = [each.name for each in binder.namespaces() if each.has(parts[-1]) or each.holders(parts[-1])]
    if rows is None and (owners or word in binder.harms or (word in HARM_VARIABLES and binder.harms)):
        return f"a variable or an event goes inside a statistic, as in P({word} …) or E({word})"
    if owners and rows is not None and rows.name not in owners:
        return f"{listing(owners)} {'has' if len(owners) == 1 else 'have'} it"
    if rows is not None and rows.unusable:
        return f"it may be an outcome of a column that cannot be used: {rows.unusable[0].message}"
    if word in binder.distributions:
        return f"{word} is a distribution: name a variable or a statistic of it, as in {word}.P(…)"
    if (statistic := STATISTICS.get(word.casefold())) is not None:
        return f"write it as {statistic.usage}"
    if (metric := binder.metrics.declared.get(parts[-1])) is not None and metric.parameters:
        return f"write it as {metric.usage}"
    if word in HARM_VARIABLES:
        return "it needs a harms section, and cannot be used inside it"
    if word == "rest":
        return "rest is a whole cell of a pmf"
    if word.casefold() == "rest":
        return 'what the other cells of a pmf leave is "rest", in lower case'
    if (narrow := half_width(word)) and word.replace(".", "").replace("_", "").isdecimal():
        return f"these digits are full-width: retype them as {narrow}"
    return None


def _known_names(parts: Sequence[str], scope: Scope) -> Iterator[str]:
    """Yield the names that may have been meant."""
    binder, spaces = scope.binder, scope.binder.namespaces()
    statistics = [*binder.metrics.declared, *(each.name for each in STATISTICS.values() if each.is_word)]
    yield from (*binder.values, *binder.harms, *statistics)
    for name, possibility in binder.possibilities.items():
        if name in binder.unknowns:
            yield from binder.unknown(possibility)
    for space in spaces if scope.rows is None else [scope.rows, *spaces]:
        prefix = f"{space.name}." if len(parts) > 1 and parts[0] == space.name else ""
        yield from (prefix + each for each in (*space.names(), *space.bare_outcomes()))
    if len(parts) == 2 and parts[0] in binder.distributions:
        yield from (f"{parts[0]}.{each}" for each in statistics)
    elif len(parts) == 2:
        yield from (f"{each}.{parts[-1]}" for each in binder.distributions)


def for_hidden_variable(word: str, rows: Namespace) -> str:
    """Show how to write a variable, and the role of the same name, so that neither can be mistaken."""

    def backticked(part: Expression) -> Expression:
        if isinstance(part, Name) and part.parts == (word,):
            return replace(part, backticked=True)
        return with_children(part, backticked)

    played = rows.roles.get(word)
    if played is not None and show(played) != word:
        role = show(played) if isinstance(played, Name) else f"({show(backticked(played))})"
    else:
        role = f"(`{word}` = {show_outcome(rows.positive.text)})" if rows.positive else word
    return f"write `{word}` for the variable, or {role} for the role"
