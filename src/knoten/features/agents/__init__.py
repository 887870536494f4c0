"""Teaching the loop to a coding agent."""
