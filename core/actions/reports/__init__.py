"""Personality reports: running, reading and scheduling them."""
