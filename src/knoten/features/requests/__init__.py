"""The request language: operations called by name, alone, in a chain or in a batch."""
