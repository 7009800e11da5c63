"""Chats between real people, or with a character. Their lines are never canon."""
