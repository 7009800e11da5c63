"""A whole story as a file."""
