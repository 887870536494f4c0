"""The parts of `index` that only some calls need: `--where`, `--sort` and CSV."""
