"""Questions about a spec that need no data: lint and diff."""
