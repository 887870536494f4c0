"""Taking in experiment logs and bundles. `dialects/__init__.py` tells how to add a kind of log."""
