"""Reading several graphs as one: mounts, datasets, labels and bundles."""
