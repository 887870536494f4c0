"""The SQLite cache, and the snapshots that answer from it."""
