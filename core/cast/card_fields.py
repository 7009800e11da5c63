"""The fields that a profile keeps where its card had them, most of them as the texts of a form."""

from collections.abc import Mapping

from emorag.core.cast.lore.book import NAMESPACE, Json, mapping
from emorag.core.cast.lore.editing import MOST_MESSAGES, one_line, whole_number
from emorag.core.cast.lore.entry import key_list, number
from emorag.core.media.framing import Frame
from emorag.core.text.language import Text

FOR_PEOPLE = ("tags", "creator", "character_version")
FIELDS = ("note", "note_depth", *FOR_PEOPLE)
_NOTE: Json = {"prompt": "", "depth": 4, "role": "system"}


def note_in(card: Json) -> tuple[int, str]:
    """SillyTavern's character note, after how many lines from the end it goes."""
    note = mapping(mapping(mapping(card.get("data")).get("extensions")).get("depth_prompt"))
    depth = int(number(note.get("depth"), _NOTE["depth"]))
    return min(max(0, depth), MOST_MESSAGES), str(note.get("prompt") or "")


def texts_of(card: Json) -> dict[str, str]:
    data, (depth, note) = mapping(card.get("data")), note_in(card)
    return {
        "note": note,
        "note_depth": str(depth),
        "tags": one_line(", ".join(key_list(data.get("tags")))),
        "creator": one_line(data.get("creator")),
        "character_version": one_line(data.get("character_version")),
    }


def with_texts(card: Json, changed: Mapping[str, str]) -> Json:
    """Whatever else the card holds is left as it is."""
    new: Json = {name: text for name, text in changed.items() if name in FOR_PEOPLE}
    if "tags" in new:
        new["tags"] = list(dict.fromkeys(key_list(new["tags"])))
    note: Json = {"prompt": changed["note"]} if "note" in changed else {}
    if "note_depth" in changed:
        note["depth"] = whole_number(changed["note_depth"], Text("The depth"), 0, MOST_MESSAGES)
    data, top = mapping(card.get("data")) | new, mapping(card.get("top"))
    if note:
        more = mapping(data.get("extensions"))
        note = _NOTE | mapping(more.get("depth_prompt")) | note
        data["extensions"] = more | {"depth_prompt": note}
    # SillyTavern repeats some fields around the data, for apps that read only V1.
    repeated = {name: value for name, value in new.items() if name in top}
    return card | ({"data": data} if data else {}) | ({"top": top | repeated} if repeated else {})


def frame_in(card: Json) -> Frame | None:
    """The part of the picture that its author chose for the avatar."""
    own = mapping(mapping(mapping(card.get("data")).get("extensions")).get(NAMESPACE))
    if not (kept := mapping(own.get("frame"))):
        return None
    usual = Frame()._asdict()
    return Frame(*(min(max(0, int(number(kept.get(n), usual[n]))), 100) for n in usual))


def with_frame(card: Json, frame: Frame | None) -> Json:
    if frame == frame_in(card):
        return card
    data = mapping(card.get("data"))
    more = mapping(data.get("extensions"))
    own = {name: value for name, value in mapping(more.get(NAMESPACE)).items() if name != "frame"}
    own |= {"frame": frame._asdict()} if frame else {}
    return card | {"data": data | {"extensions": more | {NAMESPACE: own}}}
