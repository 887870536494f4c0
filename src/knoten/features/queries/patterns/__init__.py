"""Pattern queries, matched on a snapshot without SQL."""
