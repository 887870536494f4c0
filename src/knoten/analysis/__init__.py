"""What follows from a graph, as pure functions of a snapshot."""
