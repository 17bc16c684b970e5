"""Named laws, and the calculus that turns a question about one into sums."""
