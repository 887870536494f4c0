"""The write-up that a researcher sends to an adviser."""
