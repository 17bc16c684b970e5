"""Tables in a database, whose columns are streamed into a temporary file that DuckDB scans."""
