"""`svg-timeline`: a history of claims as one small animated page."""
