"""Numbered SQL migrations, one folder per database."""
