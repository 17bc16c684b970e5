"""Open each kind of input as a `Part` that DuckDB can scan."""
