"""Search by meaning. It needs the extra `semantic`."""
