"""Finding what was tried before: the runs and dead ends that an edit repeats or resembles."""
