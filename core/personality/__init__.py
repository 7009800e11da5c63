"""Interviews, their judges, and the drift between two of them."""
