"""The length and manner of replies that a channel asks for."""

from dataclasses import dataclass

AUTO = "auto"
LENGTHS = {
    "short": "Keep your reply to one or two sentences.",
    "medium": "Keep your reply to one paragraph, of 40 to 90 words.",
    "long": "Write a full reply, of three or four paragraphs.",
}
FORMS = {
    "chat": "as a chat message: speech alone, with no narration and no quotation marks",
    "prose": "as a novel's prose: narration in plain text, and speech in quotation marks",
}
PERSONS = ("first", "third")
# Well above what is asked for, so that only a model that runs on is cut.
_MOST_TOKENS = {"short": 120, "medium": 280}
_LONG_TOKENS, _NARRATION_TOKENS = 1200, 800
# A small model loses its thread after a few sentences.
_SMALL_MODEL_TOKENS, _SMALL_MODEL_LONGER = 70, {"medium": 130, "long": 260}


@dataclass(frozen=True)
class Style:
    length: str = AUTO
    form: str = AUTO
    person: str = AUTO

    @property
    def manner(self) -> str:
        """Follows the words "Write the reply"."""
        form = FORMS.get(self.form, "with actions between asterisks")
        person = "third" if self.person == "third" and self.form != "chat" else "first"
        return f"in the {person} person and in {{{{char}}}}'s own voice, {form}"

    @property
    def narration(self) -> str:
        """A narrator's manner. It has no first person, and cannot do with speech alone."""
        if self.form == "chat":
            return "as a game master types in a chat: plainly, with speech in quotation marks"
        return FORMS["prose"]

    def reminder(self, name: str, narrator: bool = False) -> str:
        """A model follows its own earlier replies more than the system text, so this comes last."""
        chosen = self.form != AUTO or self.person != AUTO
        how = self.narration if narrator else self.manner.replace("{{char}}", name)
        manner = f"Write {how}." if chosen else ""
        return f"{LENGTHS.get(self.length, '')} {manner}".strip()

    def most_tokens(self, usual: int, narrator: bool, is_steered: bool) -> int:
        """A player who steers a reply may ask for any length, so that one gets the most room."""
        if is_steered or self.length == "long":
            return max(usual, _LONG_TOKENS)
        return _MOST_TOKENS.get(self.length, max(usual, _NARRATION_TOKENS if narrator else 0))

    @property
    def small_model_tokens(self) -> int:
        return _SMALL_MODEL_LONGER.get(self.length, _SMALL_MODEL_TOKENS)
