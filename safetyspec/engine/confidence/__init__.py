"""Judge claims about the population behind a sample.

Each statistic of a sample takes its confidence interval as its enclosure, so that arithmetic, comparisons,
verdicts and worlds work on it as on any number that is known only within bounds.
"""
