"""The kinds of distribution, each answering the questions of `core.model.Model`."""
