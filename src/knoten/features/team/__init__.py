"""Sharing a graph through a git remote."""
