"""Queries on people and places: standing, choices, spending and erasure."""
