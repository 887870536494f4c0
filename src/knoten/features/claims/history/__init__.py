"""Replaying a history of commits into nodes."""
