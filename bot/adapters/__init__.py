"""Adapters translate a platform's events and render replies, nothing more."""
