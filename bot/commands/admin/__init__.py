"""Commands that set who may play, how the bot behaves and what it may spend."""
