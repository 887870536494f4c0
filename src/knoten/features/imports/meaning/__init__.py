"""What the columns and words of a log or a study mean."""
