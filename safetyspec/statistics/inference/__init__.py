"""Confidence methods, which a statistic names in `interval=`. They import scipy only when they run."""
