"""Limit how large a spec may be. Past a limit comes a quick error that names it."""

SPEC_BYTES = 20 * 2**20
NESTING = 100
YAML_NODES = 1_000_000
INCLUDES = 500
WORLDS = 100_000
GROUPS = 10_000
CANDIDATES = 10_000
DRAWS = 10_000_000
CELLS = 2**27
# Operations in one expression once every `define` in it is written out.
OPERATIONS = 100_000
