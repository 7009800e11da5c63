"""Writes what a model is told for one turn, within its token budget."""
