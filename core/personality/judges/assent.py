"""Spots an opening yes or no, and a refusal. Entailment models misread both."""

import regex

from emorag.core.conversation.reply.refusals import Sign, signs

_FILLER = r"(?:(?:oh|ah|well|ha|hm+|why|哦|啊|嗯|唉|哈+|那|我)\W*)*"
_YES = (
    r"yes|yeah|yep|aye|always|often|certainly|absolutely|definitely|naturally|of course|indeed"
    r"|gladly|easily|sure|every time|all the time|i (?:do|would|am|will|can|have)|it (?:does|is)"
    r"|(?:当然|一定|肯定|总是|经常)[会了是要能]?|会|是|对|能|愿意|没错"
)
_NO = (
    r"no|nope|nah|nay|never|rarely|seldom|hardly(?: ever)?"
    r"|not (?:at all|really|once|one|ever|a \w+|in the (?:least|slightest))"
    r"|(?:certainly|absolutely|definitely|of course|i (?:do|would|am|will|have|think)) not"
    r"|i (?:don|wouldn|won|can|couldn|haven)['’]t"
    r"|(?:当然|从来?|绝对?|才|完全|肯定|一定)?(?:不(?:会|是|能|愿意|可能|想)?|没有)"
)
# It must be a whole clause: "No one could stop me" and "Yes?" answer nothing.
_OPENING = regex.compile(
    rf"[\W_]*{_FILLER}(?:(?P<no>{_NO})|{_YES})[的啊呀呢吧]?\s*(?:$|[.,!;:…—–，。！；]+|-\s)",
    regex.IGNORECASE,
)
_STAGE_DIRECTION = regex.compile(r"^\s*(?:\*[^*]+\*|[(（][^)）]+[)）])")
# "Why do you ...?" and "你怎么……？" cannot be answered with a yes.
_OPEN_QUESTION = regex.compile(
    r"(?:^|[.?!]\s+)(?:wh(?:at|y|ich|ere|o)|how)\b[^.?!]*\?$|(?:怎么|什么|如何)[^吗。？]*？$",
    regex.IGNORECASE,
)


def assent(question: str, answer: str) -> tuple[int, str]:
    """1 for a yes, -1 for a no or 0 for neither, and the rest of the answer."""
    spoken = _STAGE_DIRECTION.sub("", answer)
    first_question = regex.split(r"(?<=[?？])", question.strip())[0]
    opening = _OPENING.match(spoken)
    if not opening or ("吗" not in first_question and _is_open(first_question)):
        return 0, answer
    return -1 if opening["no"] else 1, spoken[opening.end() :].strip()


def _is_open(question: str) -> bool:
    return bool(_OPEN_QUESTION.search(question)) and not regex.search(r"(.)[不没]\1", question)


def is_refusal(answer: str) -> bool:
    return Sign.NO_ANSWER in signs(answer)
