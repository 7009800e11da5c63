"""Running a community or the bot: access, settings, spending and upkeep."""
