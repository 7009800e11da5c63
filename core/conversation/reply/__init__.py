"""Gets a reply from the model, and makes it the character's own line."""
