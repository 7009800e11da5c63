"""Judges turn a character's answers into scores."""
