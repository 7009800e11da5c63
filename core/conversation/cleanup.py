"""Makes a model's answer the character's own line and nobody else's."""

from collections.abc import Iterable

import regex

_SENTENCE_END = regex.compile(r"""(?:[.!?…]["'”’*_)]*(?=\s|\Z)|[。！？]["”」』*）]*)""")
_ROLE_LABELS = ("user", "human", "{{user}}")


def _label(names: Iterable[str]) -> str:
    """`Mara:`, `**Mara:**`, `**Mara**:`, `[Mara]:` and the like."""
    name = "(?:" + "|".join(map(regex.escape, sorted(names, key=len, reverse=True))) + ")"
    return (
        rf"(?:#+ )?(?:(?P<mark>\*\*?|__){name}(?:[:：](?P=mark)|(?P=mark)[:：])"
        rf"|\[{name}\][:：]|{name} ?[:：])"
    )


def clean_reply(
    text: str, own_names: Iterable[str], other_names: Iterable[str], truncated: bool = False
) -> str:
    own = {*own_names, "assistant"}
    own_folded = {name.casefold() for name in own}
    others = {name for name in (*other_names, *_ROLE_LABELS) if name.casefold() not in own_folded}
    own_label = rf"^[ \t]*{_label(own)}[ \t]*"
    # Mid-line, a name and a colon start a new speaker only after a finished sentence.
    other_label = rf"(?:^[ \t]*|(?<=[.!?…][\"”*]?|\*) +|(?<=[。！？][”」]?)){_label(others)}"
    flags = regex.IGNORECASE | regex.MULTILINE

    text = text.replace("\0", "").strip()
    if regex.match(other_label, text, flags) and (mine := regex.search(own_label, text, flags)):
        text = text[mine.start() :]
    if stranger := regex.search(other_label, text, flags):
        text, truncated = text[: stranger.start()], False
    text = regex.sub(own_label, "", text, flags=flags).strip()
    return _to_last_sentence(text) if truncated else text


def _to_last_sentence(text: str) -> str:
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    if ends and ends[-1] > len(text) / 3:
        text = text[: ends[-1]]
    elif text:
        text += "…"
    return text + "*" if text.count("*") % 2 else text
