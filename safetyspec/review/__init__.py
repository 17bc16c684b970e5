"""Answer the questions that need no data: lint, diff and compare."""
