"""`python -m safetyspec`."""

from safetyspec.cli import main

main()
