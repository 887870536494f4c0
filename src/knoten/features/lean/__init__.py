"""Lean projects: their blueprints, and what the kernel says of their proofs."""
