"""Queries on what was said, and on what was written from it."""
