"""The steps by which `table.py` finds a header, and fits each row to it."""
