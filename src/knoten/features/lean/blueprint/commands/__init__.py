"""The commands for a blueprint's authors, one file each."""
