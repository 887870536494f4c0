"""Quipu's Census benchmark, played through knoten's public API."""
