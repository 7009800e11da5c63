"""Chat models that argue their way to a label (Sun et al. 2023, arXiv 2311.01876)."""
