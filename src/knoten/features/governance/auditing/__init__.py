"""Checking decisions after the fact: the graph's own record, or what another tool has exported."""
