"""What a graph is made of: nodes, links, vocabulary, snapshots, changes and violations."""
