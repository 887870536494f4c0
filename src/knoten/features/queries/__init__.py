"""Asking the graph with a pattern or in SPARQL."""
