"""Claims made in commit messages: reading a history, and replaying it."""
