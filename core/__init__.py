"""Characters, memory, emotion and models. Knows no chat platform."""
