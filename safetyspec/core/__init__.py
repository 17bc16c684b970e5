"""The vocabulary that every layer shares: diagnostics, numbers, terms, models and results."""
