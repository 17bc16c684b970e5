"""Find the rows from which `check` passes with some probability, taking the spec as the truth."""
