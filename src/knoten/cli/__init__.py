"""The command line: it parses input, calls an operation and renders the result."""
