"""The populations, cases and samples of `coverage.py`."""
