"""Making runs of what was read, and telling them from those that are there already."""
