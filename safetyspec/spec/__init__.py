"""A spec file is read into a `Draft`, which needs no other file, and then bound into a `Spec`."""
