"""Fits the weights that ship with the project. Not part of the installed package."""
