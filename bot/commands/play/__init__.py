"""Commands that tell the story: scenes, takes, dice, personas and separate stories."""
