"""The commands under `knoten govern`."""
