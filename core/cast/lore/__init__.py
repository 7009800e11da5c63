"""Lorebooks: what they hold, and which entries a turn calls up."""
