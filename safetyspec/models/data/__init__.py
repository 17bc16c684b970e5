"""Rows in files and data frames, aggregated by an SQL engine."""
