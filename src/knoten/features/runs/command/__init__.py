"""Running a command: its process, its output and its results."""
