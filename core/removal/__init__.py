"""The one way that text changes or leaves the story, and what that does to all written from it."""
