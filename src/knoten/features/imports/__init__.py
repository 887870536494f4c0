"""Taking in experiment logs."""
