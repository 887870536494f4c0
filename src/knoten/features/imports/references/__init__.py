"""Bibliographies: each work in a `.bib` file becomes a source node."""
