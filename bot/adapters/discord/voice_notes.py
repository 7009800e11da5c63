"""Posting a voice note, which the library cannot do. Webhooks are not documented to take one."""

import json
from typing import Any

import discord
from discord.http import Route

from emorag.core.media.sound import VoiceNote

FILE_NAME = "voice-message.ogg"
_VOICE = discord.MessageFlags(voice=True).value
_REFUSED = (400, 403)


async def post(
    client: discord.Client, channel_id: int, voice: VoiceNote, nonce: str, reply_to: int | None
) -> int:
    """Where voice notes are refused, it is an ordinary file. Raises the library's errors."""
    file = {"id": 0, "filename": FILE_NAME}
    plain = {"nonce": nonce, "enforce_nonce": True, "attachments": [file]}
    timed = file | {"duration_secs": round(voice.seconds, 2), "waveform": voice.waveform}
    note = plain | {"flags": _VOICE, "attachments": [timed]}
    answer = {
        "message_reference": {"message_id": reply_to, "fail_if_not_exists": False},
        "allowed_mentions": discord.AllowedMentions.none().to_dict(),
    }
    # Replying needs a permission of its own.
    for payload in (note | answer, note) if reply_to else (note,):
        try:
            return await _upload(client, channel_id, payload, voice.ogg)
        except discord.HTTPException as error:
            if error.status not in _REFUSED:
                raise
    return await _upload(client, channel_id, plain, voice.ogg)


async def _upload(
    client: discord.Client, channel_id: int, payload: dict[str, Any], ogg: bytes
) -> int:
    form: list[dict[str, Any]] = [
        {"name": "payload_json", "value": json.dumps(payload)},
        # With any type but audio, Discord ignores the duration and the waveform.
        {"name": "files[0]", "value": ogg, "filename": FILE_NAME, "content_type": "audio/ogg"},
    ]
    route = Route("POST", "/channels/{channel_id}/messages", channel_id=channel_id)
    return int((await client.http.request(route, form=form))["id"])
