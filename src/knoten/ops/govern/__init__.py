"""The operations of a governed graph, and the gate that its writes pass."""
