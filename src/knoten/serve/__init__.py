"""The servers: HTTP and MCP."""
