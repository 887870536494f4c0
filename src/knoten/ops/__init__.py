"""One typed function for each thing that a user can ask or do."""
