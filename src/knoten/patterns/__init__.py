"""Read-only graph patterns: their syntax, and finding where they match."""
