"""What is legal, as pure functions of a snapshot."""
