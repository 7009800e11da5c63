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

    @property
    def most_tokens(self) -> int | None:
        return _MOST_TOKENS.get(self.length)
