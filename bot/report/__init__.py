"""Personality reports and moods as people see them: sentences, pictures and files."""
