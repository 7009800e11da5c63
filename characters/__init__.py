"""Bundled characters: data only."""
