"""The code that a command runs: its repository, its diff and its edit, without any secret."""
