"""Resolve the names of a `Draft`, which makes it a `Spec`. Start reading at `driver.bind`."""
