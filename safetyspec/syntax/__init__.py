"""Parse text into trees: YAML with positions, and the expression language."""
