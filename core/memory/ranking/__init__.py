"""Chooses among the indexed memories: the strategies and their signals."""
