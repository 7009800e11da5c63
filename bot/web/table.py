"""Every route that needs a log-in."""

from emorag.bot.web.pages import (
    characters,
    chat,
    chat_media,
    faces,
    home,
    importing,
    lore,
    memory,
    my_data,
    notes,
    people,
    personality,
    settings,
    setup,
    strategies,
    usage,
)

ROUTES = (
    *home.ROUTES,
    *chat.ROUTES,
    *chat_media.ROUTES,
    *characters.ROUTES,
    *importing.ROUTES,
    *lore.ROUTES,
    *faces.ROUTES,
    *memory.ROUTES,
    *notes.ROUTES,
    *strategies.ROUTES,
    *personality.ROUTES,
    *settings.ROUTES,
    *people.ROUTES,
    *usage.ROUTES,
    *my_data.ROUTES,
    *setup.ROUTES,
)
