"""The request language, and operations called by name with JSON."""
