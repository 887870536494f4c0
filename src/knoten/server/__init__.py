"""The operations, offered to clients that have no shell."""
