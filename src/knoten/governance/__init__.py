"""Who may record what: keys, grants, policies, and the decision on one write."""
