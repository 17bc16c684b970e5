"""Evaluate a bound spec, and decide each verdict."""
