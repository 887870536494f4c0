"""claimgraph's Lean commands, which compare a blueprint, the commits and the kernel."""
