"""What each macro stands for."""

import operator
import random
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from emorag.core.cast.macros import times
from emorag.core.cast.macros.syntax import (
    COMMENT,
    VARIABLE,
    Macro,
    Nodes,
    branches,
    parse,
    split,
    stripped,
)
from emorag.core.cast.macros.variables import (
    MAX_CHARACTERS,
    PASSING,
    Variables,
    added,
    is_true,
    is_wordless,
    number,
)

# These bound the work on one text, and how much longer its macros can make it.
MAX_DICE = 1000
MAX_GROWTH = 50_000

# Names and personas stand in as noncharacters until the end. So nothing in them is read as syntax,
# and a variable holds only the stand-in.
_CHARACTER, _USER, _PERSONA, _TRIM, _GROUP = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3", "\ufdd5"
_OTHERS = "\ufdd6"
_MARKS = re.compile("[\ufdd0-\ufdd6]")
_FIXED = {
    **{"char": _CHARACTER, "user": _USER, "persona": _PERSONA, "trim": _TRIM, "notchar": _OTHERS},
    **dict.fromkeys(("group", "groupnotmuted", "charifnotgroup"), _GROUP),
    **dict.fromkeys(("noop", "comment", "banned", COMMENT), ""),
}
_REPEATED = {"newline": "\n", "space": " "}
_IDLE = ("idle_duration", "idleduration")
FIELDS = {
    **{name: name for name in ("description", "personality", "scenario")},
    **{f"char{name}": name for name in ("description", "personality", "scenario")},
    **{"mesexamples": "examples", "mesexamplesraw": "examples", "charprompt": "system_prompt"},
    **{"charinstruction": "post_history", "charjailbreak": "post_history"},
}
"""The macros that stand for a field of the profile."""
_LINES = {
    "lastmessage": "the latest message",
    "lastusermessage": "the player's latest message",
    "lastcharmessage": "the latest reply",
}
"""What each says where the line itself may not stand."""
_WITHOUT_ARGUMENTS = {*_LINES, *_FIXED, *_REPEATED, *_IDLE, *FIELDS, *times.FORMATS, "original"}
_WITH_ARGUMENTS = {
    "hidden_key",
    "reverse",
    "random",
    "pick",
    "roll",
    "time_",
    "datetimeformat",
    "timediff",
}
_VARIABLE_CALL = re.compile(
    r"(get|set|add|inc|dec|has|delete|flush)(?:global)?var|(?:global)?varexists"
)
_OPERATORS = {
    **{"get": "", "set": "=", "add": "+=", "inc": "++", "dec": "--"},
    **{"has": "has", "delete": "delete", "flush": "delete"},
}
_SHORTHAND = re.compile(r"(\w+(?:-\w+)*)\s*+(\+\+|--|(?:\|\||\?\?)=?|[-+=!<>]?=|[<>]|\Z)")
_COMPARISONS: Mapping[str, Callable[[float, float], bool]] = {
    **{"==": operator.eq, "!=": operator.ne, ">=": operator.ge, "<=": operator.le},
    **{">": operator.gt, "<": operator.lt},
}
_DICE = re.compile(r"(?:(\d{1,2})?d)?([1-9]\d{0,8})([+-]\d{1,9})?")


@dataclass(frozen=True)
class Facts:
    character: str
    user: str
    persona: str
    group: str
    others: str
    """Everyone in the scene but this character."""
    lines: Mapping[str, str]
    """The latest ones, by the macro that stands for each."""
    fields: Mapping[str, str]
    now: datetime
    idle: float | None
    """The seconds since the player last spoke."""
    seed: str
    luck: int | None


def is_known(macro: Macro) -> bool:
    if macro.name in ("if", "unless"):
        return macro.body is not None or split(macro.arguments)[1] is not None
    if macro.name == VARIABLE:
        return bool(_SHORTHAND.match(str(macro.arguments[0])))
    known = macro.name in _WITHOUT_ARGUMENTS or macro.name in _WITH_ARGUMENTS
    return known or bool(_VARIABLE_CALL.fullmatch(macro.name))


class Evaluation:
    """The work on one text. A macro that is unknown, or has wrong arguments, stays as written."""

    def __init__(self, facts: Facts, variables: Variables) -> None:
        self.original = ""
        self.hidden_keys = False
        """Whether to keep the text that only lore may match."""
        self.quotes_lines = False
        """Never for the system message, which would give a player's words its authority."""
        self.by_a_person = False
        """Whether the text is somebody's own, so that its words may not be stored."""
        self.foreseen = Variables({})
        """What to read for a variable that is not set yet."""
        self._facts = facts
        self._variables = variables
        self._room, self._dice = MAX_GROWTH, MAX_DICE
        self._within: set[str] = set()
        self._written = ""

    @cached_property
    def _random(self) -> random.Random:
        luck = self._facts.luck
        return random.Random(random.random() if luck is None else ascii([luck, self._written]))

    def marked(self, text: str) -> str:
        """Fills in all but the names and the persona, which `named` does."""
        self._written = text
        first, *more = self._text(parse(_MARKS.sub("", text))).replace(PASSING, "").split(_TRIM)
        if not more:
            return first
        between = (part.strip("\r\n") for part in more[:-1])
        return "".join([first.rstrip("\r\n"), *between, more[-1].lstrip("\r\n")])

    def named(self, marked: str) -> str:
        facts = self._facts
        names = {
            **{_CHARACTER: facts.character, _USER: facts.user},
            **{_PERSONA: facts.persona, _GROUP: facts.group, _OTHERS: facts.others},
        }
        return _MARKS.sub(lambda mark: self._spent(_MARKS.sub("", names.get(mark[0], ""))), marked)

    def _spent(self, inserted: str) -> str:
        """Nothing, once the text has grown as far as it may."""
        self._room -= max(0, len(inserted) - len("<bot>"))
        return inserted if self._room >= 0 else ""

    def _text(self, nodes: Nodes) -> str:
        return "".join(node if isinstance(node, str) else self._macro(node) for node in nodes)

    def _block(self, macro: Macro, body: Nodes) -> str:
        text = self._text(body)
        return text if macro.keeps_space else textwrap.dedent(text).strip()

    def _macro(self, macro: Macro) -> str:
        name = macro.name
        if name in _FIXED:
            trimmed = name == "trim" and macro.body is not None
            return self._block(macro, macro.body or ()) if trimmed else _FIXED[name]
        if is_known(macro):
            if name in ("if", "unless"):
                return self._choice(macro)
            if name == VARIABLE:
                return self._shorthand(macro.arguments)
            if call := _VARIABLE_CALL.fullmatch(name):
                return self._variable_call(macro, _OPERATORS[call[1] or "has"])
        written = self._text(macro.arguments)
        argument = written if macro.body is None else self._block(macro, macro.body)
        value = self._function(macro, argument)
        return f"{{{{{macro.head}{written}}}}}" if value is None else value

    def _function(self, macro: Macro, argument: str) -> str | None:
        match name := macro.name:
            case "original":
                return self._spent(self.original) + PASSING
            case "hidden_key":
                return argument if self.hidden_keys else ""
            case "reverse":
                named = self.named(argument.strip())
                return named[::-1] + PASSING * (named != argument.strip())
            case "random":
                return self._random.choice(_options(argument))
            case "pick":
                seed = ascii([self._facts.seed, self._facts.character, macro.place, argument])
                return random.Random(seed).choice(_options(argument))
            case "roll":
                return self._roll(argument)
        if name in _REPEATED:
            count = number(argument)
            return self._spent(_REPEATED[name] * min(100, 1 if count is None else int(count)))
        if name in _LINES:
            line = self._facts.lines.get(name, "")
            shown = _MARKS.sub("", line) if self.quotes_lines or not line else _LINES[name]
            return self._spent(shown) + PASSING
        if name in FIELDS:
            return self._field(FIELDS[name])
        time = self._time(name, argument.strip())
        return time and self._spent(time)

    def _field(self, name: str) -> str:
        if name in self._within:
            return ""
        self._within.add(name)
        # Showing a field must not run its counters a second time.
        variables, self._variables = self._variables, self._variables.copy()
        text = self._spent(self._facts.fields[name])
        text = self._text(parse(_MARKS.sub("", text))) if len(self._within) <= 2 else ""
        self._variables = variables
        self._within.remove(name)
        return text

    def _time(self, name: str, argument: str) -> str | None:
        now, idle = self._facts.now, self._facts.idle
        if name in ("time", "time_") and argument:
            there = times.at_offset(now, argument)
            return times.formatted(there, times.FORMATS["time"]) if there else None
        if name in times.FORMATS:
            return times.formatted(now, times.FORMATS[name])
        if name in _IDLE:
            return "just now" if idle is None else times.roughly(idle)
        if name == "timediff":
            first, _, second = argument.partition("::")
            return times.difference(first, second, now)
        return times.formatted(now, argument) if name == "datetimeformat" else None

    def _roll(self, argument: str) -> str | None:
        if (dice := _DICE.fullmatch(argument.replace(" ", "").lower())) is None:
            return None
        count = int(dice[1] or 1)
        self._dice -= count
        if self._dice < 0:
            return None
        return str(
            sum(self._random.randint(1, int(dice[2])) for _ in range(count)) + int(dice[3] or 0)
        )

    def _choice(self, macro: Macro) -> str:
        """Only the chosen branch is run, so the other sets no variable."""
        condition, inline = split(macro.arguments)
        holds = self._holds(stripped(condition)) == (macro.name == "if")
        chosen = branches(macro.body or inline or ())[not holds]
        return self._block(macro, chosen)

    def _holds(self, condition: Nodes) -> bool:
        first = condition[0] if condition and isinstance(condition[0], str) else ""
        bare = first.lstrip("! ")
        nodes = [bare, *condition[1:]] if first else condition
        if bare.startswith((".", "$")) and _SHORTHAND.match(bare[1:]):
            value = self._shorthand([bare[1:], *nodes[1:]])
        elif len(nodes) == 1 and bare.lower() in _WITHOUT_ARGUMENTS:
            value = self._macro(Macro(bare.lower(), bare, (), 0))
        else:
            value = self._comparison(nodes)
        return is_true(self.named(value)) != first.startswith("!")

    def _comparison(self, nodes: Nodes) -> str:
        for sign in _COMPARISONS:
            left, right = split(nodes, sign)
            if right is not None:
                return self._compared(self._text(left), sign, self._text(right))
        return self._text(nodes)

    def _compared(self, left: str, sign: str, right: str) -> str:
        left, right = (self.named(side).strip().strip("\"'") for side in (left, right))
        one, other = number(left), number(right)
        if sign in ("==", "!=") and (one is None or other is None):
            holds = (left == right) == (sign == "==")
        else:
            holds = _COMPARISONS[sign](one or 0, other or 0)
        return str(holds).lower()

    def _variable_call(self, macro: Macro, sign: str) -> str:
        name, value = split(macro.arguments)
        if value is None and macro.body is None and sign in ("=", "+="):
            name, value = split(stripped(name), " ")
        return self._operate(
            self._text(name).strip(),
            sign,
            lambda: (
                self._block(macro, macro.body) if macro.body else self._text(stripped(value or ()))
            ),
        )

    def _shorthand(self, nodes: Nodes) -> str:
        first = str(nodes[0])
        found = _SHORTHAND.match(first)
        assert found
        value = stripped([first[found.end() :], *nodes[1:]])
        return self._operate(found[1], found[2], lambda: self._text(value))

    def _operate(self, name: str, sign: str, operand: Callable[[], str]) -> str:
        name = name.replace(_CHARACTER, self._facts.character).replace(PASSING, "")
        held = self._variables.get(name)
        known = self.foreseen.get(name) if held is None else held
        match sign:
            case "has":
                return str(known is not None).lower()
            case "delete":
                self._variables.delete(name)
            case "=":
                self._set(name, self._own(operand()))
            case "+=":
                self._set(name, added(held or "", self._own(operand())))
            case "-=":
                if (less := number(operand())) is not None:
                    self._set(name, added(held or "", f"{-less:f}"))
            case "++" | "--":
                return self._spent(self._set(name, added(held or "", sign[0].strip("+") + "1")))
            case "??" | "??=" if known is None:
                return self._set(name, self._own(operand())) if "=" in sign else operand()
            case "||" | "||=" if not is_true(self.named(known or "")):
                return self._set(name, self._own(operand())) if "=" in sign else operand()
            case _ if sign in _COMPARISONS:
                return self._compared(known or "", sign, operand())
            case _:
                return self._spent(known or "")
        return ""

    def _own(self, value: str) -> str:
        return value + PASSING * (self.by_a_person and not is_wordless(value))

    def _set(self, name: str, value: str) -> str:
        # Another character may be the one to read it.
        self._variables.set(
            name, value[: MAX_CHARACTERS + 1].replace(_CHARACTER, self._facts.character)
        )
        return value


def _options(argument: str) -> list[str]:
    parts = argument.split("::") if "::" in argument else re.split(r"(?<!\\),", argument)
    return [part.replace("\\,", ",").strip() for part in parts]
