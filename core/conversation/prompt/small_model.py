"""The prompt for a small model, which goes on with whatever it sees instead of heeding it."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from emorag.core.cast.character import Character
from emorag.core.chronicle.line import Line
from emorag.core.conversation.prompt.builder import Background, Prompt, PromptBuilder
from emorag.core.conversation.prompt.memories import MemoryPrompt
from emorag.core.memory.index.terms import asks
from emorag.core.memory.query import Recollection
from emorag.core.models import tokens
from emorag.core.models.chat import Message
from emorag.core.text.quoting import quoted, unbracketed

_MOST_TOKENS = 1800
_TALE_SHARE = 0.1
_MEMORIES = 2
_OTHER_LETTER = regex.compile(r"[^\P{L}\p{Latin}]")
_EXCHANGE = regex.compile(r"(?im)^\{\{user\}\}: *(.+)\n+\{\{char\}\}: *(.+)")
_ACTION = regex.compile(r"\*[^*]++\* ?")
_EXAMPLES, _EXAMPLES_SHARE, _CLOSING_TOKENS = 2, 0.15, 70
_INSTRUCTIONS = "You are {{char}}. This is who you are:"
_CLOSING = (
    "You are {{char}}, talking face to face with {{user}}. Speak in the first person, as {{char}}. "
    "Respond to what {{user}} has just said, in two or three short sentences."
)
# Without this it mixes up who is who.
_NAMES = ("I am {{user}}. Who are you?", "I am {{char}}. I am glad to meet you, {{user}}.")
_NARRATOR_INSTRUCTIONS = "You are the narrator of a story."
_NARRATOR_CLOSING = "Tell {{user}} what happens next, in two or three short sentences."


class SmallPromptBuilder(PromptBuilder):
    """It has no time or mood, few memories, and no names unless several people speak.

    The card's examples stand as earlier turns, which sets the voice and the length best.
    """

    def __init__(
        self,
        character: Character,
        lines: Sequence[Line],
        user: str,
        budget: int,
        background: Background,
    ) -> None:
        profile = character.profile
        self._is_alone = len({e.speaker for e in lines if e.character_key != character.key}) < 2
        # Text in another script draws it into that language.
        self._shares_the_script = _is_latin(profile.description) == _is_latin(lines[-1].text)
        own = _NARRATOR_INSTRUCTIONS if profile.narrator else _INSTRUCTIONS
        closing = _NARRATOR_CLOSING if profile.narrator else _CLOSING
        changed = {
            "system_prompt": profile.system_prompt.replace("{{original}}", own) or own,
            "scenario": "",
            "examples": "",
        }
        budget = min(budget, _MOST_TOKENS)
        for_examples = int(budget * _EXAMPLES_SHARE)
        self._for_a_tale = int(budget * _TALE_SHARE)
        super().__init__(
            replace(character, profile=profile.model_copy(update=changed)),
            lines,
            user,
            budget - for_examples - self._for_a_tale - _CLOSING_TOKENS,
            replace(background, present=(), clock=None),
        )
        self._last_word = self._macros.expand(closing)
        self._examples: list[Message] = []
        written = tokens.opening(profile.examples, budget) if self._shares_the_script else ""
        names = [] if profile.narrator else [_NAMES]
        for asked, answer in [*names, *_EXCHANGE.findall(written)[:_EXAMPLES]]:
            # Actions are mostly in the third person, which it would then keep to.
            said = answer if profile.narrator else _ACTION.sub("", answer).strip()
            exchange: list[Message] = [
                {"role": "user", "content": self._macros.peek(asked)},
                {"role": "assistant", "content": self._macros.peek(said)},
            ]
            fits = tokens.estimate_prompt([*self._examples, *exchange]) <= for_examples
            if fits and all(each["content"] for each in exchange):
                self._examples += exchange

    def finish(
        self, recollections: Sequence[Recollection], places: int = 0, fills: bool = False
    ) -> Prompt:
        played = [each for each in recollections if each.stored.memory.author]
        prompt = super().finish(played[:_MEMORIES])
        # It retells any tale that it is given, so only a question gets one.
        wants_a_tale = self._shares_the_script and asks(self.window[-1].text)
        canon = [each for each in recollections if not each.stored.memory.author][:wants_a_tale]
        # In the player's turn, a tale in the first person would be taken for the player's.
        writing = MemoryPrompt(self._character.name, self._macros.peek, None)
        tale, told = writing.write(canon, most=self._for_a_tale, ample=self._for_a_tale)
        # The last word on its voice follows the description, which is in the third person.
        parts = filter(None, (self._system, tale, self._last_word))
        system: Message = {"role": "system", "content": "\n\n".join(parts)}
        return replace(
            prompt,
            messages=[system, *self._examples, *prompt.messages[1:]],
            recalled=[*prompt.recalled, *told],
            notes=[*prompt.notes, tale],
        )

    @property
    def _start(self) -> str:
        return "Hello." if self._turns[0]["role"] == "assistant" else ""

    def _turn(self, line: Line, before: Line | None) -> Message:
        if self._is_alone and line.character_key != self._character.key and not line.is_whisper:
            return {"role": "user", "content": quoted(unbracketed(line.text))}
        return super()._turn(line, before)


def _is_latin(text: str) -> bool:
    return len(_OTHER_LETTER.findall(text)) <= len(text) / 4
