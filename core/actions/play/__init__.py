"""Telling the story: turns, takes, scenes, personas and separate stories."""
