"""Deciding on a write. The gate, replay and the audit share this, and it reads no file."""
