"""Claims that are made in commit messages, as claimgraph reads them."""
