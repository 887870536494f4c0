"""The benchmark. It prints ratios measured in one run, and no test depends on it."""
