"""Signatures made with SSH keys."""
