"""Importing through chat, and the exports that people bring."""

import json
from dataclasses import replace

from emorag.core.importing.formats import recognise
from tests.support.club import ADMIN, attached


def read_upload(*arguments, **named):
    return _worded(recognise.read_upload(*arguments, **named))


def read_path(*arguments, **named):
    return _worded(recognise.read_path(*arguments, **named))


def _worded(material):
    """With what it says to people as they would read it."""
    warnings, unused = (list(map(str, each)) for each in (material.warnings, material.unused))
    return replace(material, format=str(material.format or ""), warnings=warnings, unused=unused)


async def bring(club, place, content, arguments="", person=ADMIN):
    """`content` is a file's bytes, a JSON object, or the records of a JSON Lines file."""
    if not isinstance(content, bytes):
        records = content if isinstance(content, list) else [content]
        content = "\n".join(map(json.dumps, records)).encode()
    return await club.say(place, person, f"/import {arguments}", attachment=attached(content))


async def exported(club, place, character, format="json"):
    await club.say(place, ADMIN, f"/export {character} {format}")
    return club.heard[-1].files[0].data


def discord_export(*said):
    """Each message is a person and their words."""
    messages = [
        {
            "timestamp": f"2024-03-14T10:{minute:02}:00+00:00",
            "content": words,
            "author": {"id": person.id.partition(":")[2], "name": person.name, "isBot": False},
        }
        for minute, (person, words) in enumerate(said)
    ]
    return {"guild": {}, "channel": {"name": "hive"}, "messages": messages}


def whatsapp_export(*said):
    lines = (f"14/03/2024, 21:{n:02} - {who.name}: {words}" for n, (who, words) in enumerate(said))
    return "\n".join(lines).encode()
