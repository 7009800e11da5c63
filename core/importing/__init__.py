"""Brings files in and writes them out. An import is planned, applied and can be reverted."""
