"""Experiment loops: running a command, and filing what came of it."""
