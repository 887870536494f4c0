"""What the commands that write a node share."""
