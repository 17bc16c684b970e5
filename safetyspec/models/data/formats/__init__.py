"""Each kind of input, opened as a `Part` that DuckDB can scan."""
