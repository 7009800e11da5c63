"""Queries on characters and their memories."""
