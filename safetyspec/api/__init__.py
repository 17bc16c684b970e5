"""What the command line and Python callers both ask of safetyspec."""
