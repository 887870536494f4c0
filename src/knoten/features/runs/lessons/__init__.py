"""What a series of runs teaches: the parts of `digest`, each a pure function of a `History`."""
