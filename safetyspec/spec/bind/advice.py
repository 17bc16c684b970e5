"""Names that people try, which could mean several things or are spelt otherwise here."""

_SPELT_OTHERWISE = {
    "P": "pr prob probability rate",
    "P(label)": "prevalence base_rate",
    "E or mean": "avg average",
    "var": "variance",
    "sd": "std stdev stddev",
    "quantile(x, 95%)": "percentile",
    "auc": "roc_auc auc_roc auroc roc_auc_score",
    "recall": "sensitivity true_positive_rate",
    "precision": "ppv",
    "fpr": "false_positive_rate",
    "fnr": "false_negative_rate miss_rate",
    "1 - precision": "fdr",
    "f1": "f1_score",
    "brier": "brier_score",
    "E(abs(prediction - label))": "mae",
    "E((prediction - label)^2)": "mse",
    "sqrt(E((prediction - label)^2))": "rmse",
    "gap(selection_rate by group)": "demographic_parity statistical_parity",
    "ratio(selection_rate by group)": "disparate_impact",
    "gap(recall by group)": "equal_opportunity",
    "max(gap(recall by group), gap(fpr by group))": "equalized_odds",
}

ADVICE = {
    "gini": "gini has three meanings: write gini_impurity(x) for the impurity, 2 * auc - 1 for a scorecard's "
    "Gini, or theil(x) for inequality",
    "log": "say which logarithm: ln, log2 or log10",
    "sum": "on a sample, write count * E(x)",
    **{name: f"write {form}" for form, names in _SPELT_OTHERWISE.items() for name in names.split()},
}
