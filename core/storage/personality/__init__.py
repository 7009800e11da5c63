"""Queries on assessments and reports."""
