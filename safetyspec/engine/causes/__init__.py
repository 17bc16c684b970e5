"""Find why a requirement stands where it does, for the `explain` command."""
