"""Turns text into semantic vectors, in this process."""
