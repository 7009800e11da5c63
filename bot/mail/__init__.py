"""Carries messages between a chat and the core, through an inbox and an outbox."""
