"""What the runs of experiment loops say: their edits, their series, and noise."""
