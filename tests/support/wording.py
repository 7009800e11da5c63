"""Finds wording that belongs in a chat, and not in the web app."""

import re

from tests.support.pages import Readable
from tests.support.pseudo import disguised

# The web app has no control for these. The last two are Telegram's own.
WITHOUT_A_CONTROL = {"web", "story", "negotiation", "newbot", "setprivacy"}


def commands_in(text):
    """Those for which the web app has a control. A path or a /pattern/ is no command."""
    allowed = {*WITHOUT_A_CONTROL, "v1"}
    named = set(re.findall(r"(?<![^\s(“`>])/([^\W\d]\w+)(?![\w/])", text))
    return named - allowed - set(map(disguised, allowed))


def chat_wording_in(pages):
    """Takes (address, HTML).

    The chat may list its commands, since they work there. So may the privacy policy, which is also
    for those who have no log-in.
    """
    found = set()
    for address, html in pages:
        found |= {(address, text) for text in Readable(html).texts if "`" in text}
        if not address.startswith(("/chat", "/privacy")):
            found |= {(address, name) for name in commands_in(re.sub("<[^>]*>", " ", html))}
    return found
