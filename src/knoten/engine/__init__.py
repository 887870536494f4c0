"""How an operation is run: its call, its draft, and the registry that lists it."""
