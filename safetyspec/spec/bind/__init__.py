"""Resolves every name in a `Draft`."""
