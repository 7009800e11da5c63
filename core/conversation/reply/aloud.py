"""The words of a reply that a voice reads out."""

import regex

from emorag.core.conversation.out_of_character import in_character
from emorag.core.text.cutting import spans

# Speech servers take 4,096 characters.
MOST_CHARACTERS = 4000
_SILENT = regex.compile(
    r"```.*?(?:```|\Z)|\|\|.+?\|\||(?<=\])\(https?://[^\s)]*\)|https?://[^\s*]+|<a?:\w+:\d+>",
    regex.DOTALL,
)
_LINE_MARK = regex.compile(r"^ *(?:>+|#+|-#|[-•]|\*(?=[^*\n]*$)) +", regex.MULTILINE)
_BOLD = regex.compile(r"\*\*|__")
# An action that is never closed lasts to the end of its line.
_ITALIC = regex.compile(
    r"(?<![\\\d])\*(?=\S)(?P<words>[^*\n]++)(?:\*|$)|(?<![\w\\])_(?P<words>[^_\n]++)_(?!\w)",
    regex.MULTILINE,
)
_IN_A_SENTENCE = regex.compile(r"(?<=[\w,] |\w[\"“])")
_ONE_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}'’-]+[.!?,]?")
_DOES = regex.compile(r"[a-z]{2,}[^isuy'’]s\W?")
_QUOTED = regex.compile(
    r'["“„«「『](?P<words>[^"“”«»「」『』\n]++)(?:["”“»」』]|$)', regex.MULTILINE
)
_MARKS = regex.compile(
    r"(?<!\d)\*|\*(?!\d)|[`~|\\\[\]\p{Extended_Pictographic}\p{EMod}\p{RI}\ufe0f]"
)


def spoken_words(reply: str, prose: bool = False) -> str:
    """Leaves out actions, narration and markup. It is empty if nothing is said."""
    text = _LINE_MARK.sub("", _SILENT.sub(" ", in_character(reply)))
    text = _ITALIC.sub(_unless_an_action, _BOLD.sub("", text))
    quoted = [match["words"] for match in _QUOTED.finditer(text)]
    # Outside prose, a few words in quotation marks are only cited.
    opens_a_line = any(_QUOTED.match(line.lstrip()) for line in text.splitlines())
    if quoted and (prose or opens_a_line or 2 * sum(map(len, quoted)) > len(text)):
        text = " ".join(quoted)
    text = " ".join(_MARKS.sub("", text).replace("_", " ").split())
    _, end = next(spans(text, 1, MOST_CHARACTERS))
    return text[:end].strip() if any(map(str.isalnum, text)) else ""


def _unless_an_action(italic: "regex.Match[str]") -> str:
    """One word inside a sentence is stressed, as in `I *never* did`, unless it is like `sighs`."""
    words: str = italic["words"]
    inside = _IN_A_SENTENCE.match(italic.string, italic.start())
    return words if inside and _ONE_WORD.fullmatch(words) and not _DOES.fullmatch(words) else " "
