"""Read a spec's sections, with every check that needs no name resolved and no other file opened."""
