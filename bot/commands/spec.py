"""How a command looks from outside: what adapters need to build menus."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from emorag.core.text.language import Text


@dataclass(frozen=True)
class Option:
    name: str
    description: Text
    required: bool = False
    choices: tuple[str, ...] = ()
    suggest: Callable[..., Awaitable[list[tuple[str, str]]]] | None = None
    """Takes the engine and the caller, and gives each value with a label to find it by too."""
    phrase: bool = False
    """Typed as text, it takes all the remaining words, although other options follow it."""
    named: bool = False
    """Typed as text, it is given as `name=value`."""
    attachment: bool = False
    """It comes as `Invocation.attachment`, and not as an argument."""


@dataclass(frozen=True)
class CommandSpec:
    name: str
    summary: Text
    options: tuple[Option, ...] = ()
    public: bool = False
    """Whether the whole channel sees the answer on platforms that can answer one person."""
    secret: bool = False
    """Whether what is typed should be hidden, on platforms that usually show it."""

    @property
    def usage(self) -> str:
        words = [f"/{self.name}"]
        for option in self.options:
            label = "|".join(option.choices) if 0 < len(option.choices) <= 5 else option.name
            label = f"{option.name}=…" if option.named else label
            words.append(f"<{label}>" if option.required else f"[{label}]")
        return " ".join(words)
