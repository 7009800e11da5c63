"""The tests' stand-ins. They have no types, so they are imported out of mypy's sight."""

from importlib import import_module

_club = import_module("tests.support.club")
Club, HALL, MARA = _club.Club, _club.HALL, _club.MARA
DiscordLoopback = import_module("tests.loopback.discord").DiscordLoopback
TelegramLoopback = import_module("tests.loopback.telegram").TelegramLoopback
ModelServer = import_module("tests.loopback.openai").ModelServer
