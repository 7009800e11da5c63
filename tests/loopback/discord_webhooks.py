"""The channel webhooks of the Discord stand-in."""

import base64
import re
from dataclasses import dataclass

from tests.loopback.discord_payloads import BOT, BOT_ID

MAX_WEBHOOKS = 15


@dataclass
class Webhook:
    id: int
    channel: int
    name: str
    avatar: bytes | None = None
    own: bool = True

    @property
    def token(self):
        return f"webhook-secret-{self.id}"

    @property
    def payload(self):
        return {
            "id": str(self.id),
            "type": 1,
            "channel_id": str(self.channel),
            "name": self.name,
            "token": self.token,
            "user": BOT if self.own else BOT | {"id": "1", "bot": False},
            "application_id": str(BOT_ID) if self.own else None,
        }


def valid_name(name):
    banned = re.search(r"(?i)clyde|discord|```|[@#:]|^(everyone|here)$", name)
    return 0 < len(name.strip()) <= 80 and not banned


def picture(body):
    uri = body.get("avatar")
    return base64.b64decode(uri.removeprefix("data:image/png;base64,")) if uri else None
