"""The character model and the files that characters come from."""
