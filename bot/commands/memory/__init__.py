"""Commands that show and manage what a character remembers and feels."""
