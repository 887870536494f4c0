"""The hook that gives an agent the primer when a session starts."""
