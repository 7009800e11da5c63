"""People who send pictures, stickers and voice notes, in each platform's own payloads."""

import itertools

from tests.loopback.telegram import BOT, TelegramLoopback

_NUMBERS = itertools.count(7000)


async def send(platform, chat, user, *files, caption="", mention=False):
    """Each file is `(kind, data, fields)`. Returns the first message."""
    if not isinstance(platform, TelegramLoopback):
        fields = {"attachments": [], "sticker_items": []}
        for kind, data, more in files:
            name, value = _for_discord(platform, kind, data, more)
            fields[name].append(value)
        return await platform.say(chat, user, caption, mention, **fields)
    album, sent = {"media_group_id": str(next(_NUMBERS))} if files[1:] else {}, []
    for at, (kind, data, more) in enumerate(files):
        # The caption is on whichever item the person chose, and here that is the second.
        words = f"@{BOT['username']} " * mention + caption if at == min(1, len(files) - 1) else ""
        fields = _for_telegram(platform, kind, data, more) | album | {"caption": words or None}
        sent.append(await platform.say(chat, user, None, **fields))
    return sent[0]


async def forward(platform, chat, user, author, text, *files, original=None, **fields):
    """`original` is the forwarded `Message`, to which only Discord refers."""
    if isinstance(platform, TelegramLoopback):
        origin = {"type": "user", "date": 1, "sender_user": platform._person(author)}
        for file in files:
            fields |= _for_telegram(platform, *file) | {"caption": text or None}
        fields = {"forward_origin": origin} | fields
        return await platform.say(chat, user, None if files else text, **fields)
    snapshot = {
        "type": 0,
        "content": text,
        "embeds": [],
        "attachments": [_for_discord(platform, *file)[1] for file in files],
        "timestamp": "2027-01-01T10:00:00+00:00",
        "edited_timestamp": None,
    }
    reference = {"type": 1, "message_id": str(original.id if original else 1), "channel_id": "52"}
    fields = {"message_reference": reference, "message_snapshots": [{"message": snapshot}]}
    return await platform.say(chat, user, "", flags=1 << 14, **fields)


def _stored(platform, data):
    platform._attachments[number := str(next(_NUMBERS))] = data
    return number


def _for_discord(platform, kind, data, more):
    number = _stored(platform, data)
    if kind == "sticker":
        return "sticker_items", {"id": number, "name": more["name"], "format_type": 3}
    url = f"{platform.url}/cdn/{number}"
    types = {"photo": "image/png", "voice": "audio/ogg", "file": "application/pdf"}
    file = {"id": number, "filename": more.get("name", kind), "url": url, "proxy_url": url}
    file |= {"size": more.get("size", len(data)), "content_type": more.get("type", types[kind])}
    return "attachments", file | {
        "duration_secs": more.get("seconds"),
        "description": more.get("alt"),
    }


def _for_telegram(platform, kind, data, more):
    number = _stored(platform, data)
    file = {"file_id": number, "file_unique_id": number, "file_size": more.get("size", len(data))}
    still = {"width": 512, "height": 512, "is_animated": False, "is_video": False}
    return {
        "photo": {"photo": [file | {"width": 1280, "height": 960}]},
        "sticker": {"sticker": file | still | {"type": "regular", "emoji": more.get("name")}},
        "voice": {"voice": file | {"duration": more.get("seconds", 1), "mime_type": "audio/ogg"}},
        "file": {
            "document": file
            | {"file_name": more.get("name"), "mime_type": more.get("type", "application/pdf")}
        },
    }[kind]
