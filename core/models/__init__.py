"""Chat model and embedder back ends."""
