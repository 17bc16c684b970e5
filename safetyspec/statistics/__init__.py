"""Every statistic, written once as a function of what a model answers."""
