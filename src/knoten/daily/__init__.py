"""The commands that every graph has."""
