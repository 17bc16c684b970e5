"""Scripts that measure safetyspec beside its peers. The tests borrow their generators."""
