"""Evaluates a bound spec, and decides each verdict."""
