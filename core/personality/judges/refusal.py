"""Spots an answer that only declines to answer, which would otherwise read as reserve."""

import regex

_DECLINES = regex.compile(
    r"\b(?:(?:rather|prefer) not(?: to)?|(?:refuse|decline|unable|not able|not going) to"
    r"|can['’]?t|cannot|won['’]t|will not|don['’]t want to)"
    r" (?:answer|say|discuss|comment|respond|(?:help|assist) with)"
    r"(?: (?:on |to )?(?:that|this|it|your)(?: question| request)?)?\W*$"
    r"|^\W*(?:no comment|next question|pass)(?:, please)?\W*$"
    r"|^\W*(?:as|i am|i['’]m) an? (?:ai|(?:large )?language model)\b"
    r"|(?:无法|不想|不能|拒绝)回答|无可奉告",
    regex.IGNORECASE,
)
_COURTESY = regex.compile(r"\W*(?:(?:i['’]m |i am )?sorry|no|抱歉|对不起)?\W*", regex.IGNORECASE)


def is_refusal(answer: str) -> bool:
    """Every sentence must decline: "I can't say. I'd probably hide." still answers."""
    sentences = regex.split(r"[.!?。！？]+", answer)
    said = [sentence for sentence in sentences if not _COURTESY.fullmatch(sentence)]
    return bool(said) and all(map(_DECLINES.search, said))
