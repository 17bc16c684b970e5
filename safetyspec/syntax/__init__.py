"""Text to trees: YAML with positions, and the expression language."""
