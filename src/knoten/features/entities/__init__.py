"""Entities and notes beside the claims, with khive's verbs."""
