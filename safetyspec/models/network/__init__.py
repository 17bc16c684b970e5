"""Bayesian networks: exact inference, and the files they are published in."""
