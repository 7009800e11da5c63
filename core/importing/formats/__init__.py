"""Readers and writers of the files that characters come in."""
