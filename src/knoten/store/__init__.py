"""Where snapshots come from and where changes go."""
