"""The eight-emotion vector and the raters that produce it."""
