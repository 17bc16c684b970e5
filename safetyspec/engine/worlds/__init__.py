"""Judge a claim in every world: each choice of the unknowns, and each imputation of missing cells."""
