"""The parts of `remove`: what stands in its way, and the copies that it keeps."""
