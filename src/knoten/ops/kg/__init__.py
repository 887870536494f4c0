"""The verbs of khive, on entities and notes that are ordinary nodes."""
