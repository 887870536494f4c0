"""Reads a blueprint as leanblueprint does, and makes its statements nodes of a graph."""
