"""Words for results that several front ends show."""

from collections.abc import Iterable

from emorag.core.actions.account.privacy import Policy
from emorag.core.cast.character import Profile
from emorag.core.cast.macros.expansion import Macros
from emorag.core.personality.assessor import Cost
from emorag.core.places.switches import SWITCHES

_CONSEQUENCES = {
    "answer": "Tell your players: all that is said there is now remembered.",
    "join-in": "Tell your players: all that is said there is now read, and a line that a "
    "character answers is remembered.",
    "speak-first": "It waits for the `silence`, and keeps the `quiet` hours in the zone that /time "
    "shows.",
    "speech": "It needs the owner's `EMORAG_SPEECH_MODEL`, and a voice for the character, which "
    "/model sets.",
    "dice": "They are heard where `answer` is listening or everything.",
}

_OWN_MACHINES = "the operator's own machines"
_MEDIA_GOES = {
    "vision": "Pictures go to {}, to be described.",
    "transcribe": "Voice notes go to {}, to be written down.",
    "speech": "Replies that are read aloud go to {}.",
    "image": "For /draw, the latest lines go to {}.",
}


def for_readers(profile: Profile, texts: Iterable[str]) -> list[str]:
    """A card's texts with its macros run and its HTML turned into chat text. It can be slow."""
    macros = Macros(profile, "the player")
    return [macros.shown(text).for_people for text in texts]


def where_text_goes(policy: Policy) -> str:
    return ", ".join([*policy.public_hosts, *[_OWN_MACHINES] * policy.own_machines])


def where_media_goes(policy: Policy) -> str:
    sentences = [
        _MEDIA_GOES[work].format(host or _OWN_MACHINES) for work, host in policy.media_hosts.items()
    ]
    if not policy.media_hosts.keys() & {"vision", "transcribe"}:
        return " ".join(["Your pictures and voice notes are not opened.", *sentences])
    return " ".join([*sentences, "The description or the words are kept, and your file is not."])


def login_link(address: str, secret: str) -> str:
    """A browser does not send what follows the #, so the secret reaches no proxy's log."""
    return f"{address}/login#{secret}"


def consequence(setting: str, value: str) -> str:
    """What an admin should know after choosing that value. It is empty for most."""
    matters = setting in _CONSEQUENCES and value != SWITCHES[setting].values[0]
    return _CONSEQUENCES[setting] if matters else ""


def report_price(cost: Cost) -> str:
    lowest = f"{cost.least:,} to " * (cost.least < cost.one_round)
    return (
        f"about {lowest}{cost.one_round:,} model calls. The first few take up to about "
        f"{3 * cost.one_round:,}, and tracing a drift adds up to {cost.to_trace:,}"
    )
