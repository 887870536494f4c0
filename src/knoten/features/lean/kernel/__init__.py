"""What Lean's kernel says of a project: reading saved output, and asking Lean itself."""
