"""Check a machine learning system against a written safety specification."""
