"""All that the core asks of git."""
