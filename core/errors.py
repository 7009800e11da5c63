"""Errors whose text is written for a person: the cause, and the cure where there is one."""


class EmoragError(Exception):
    """Base of every expected failure. Its text holds no secret and is shown to the operator."""


class InputError(EmoragError):
    """Something that a person typed or brought is wrong. Its text may be shown in chat."""


class StorageError(EmoragError):
    """The database cannot be opened or written."""


class PlatformError(EmoragError):
    """A chat platform refused the bot or cannot be reached."""


class ModelError(EmoragError):
    """A model gave no usable answer."""


class ContextOverflowError(ModelError):
    """The prompt is longer than the model accepts."""


class UnusableAnswerError(ModelError):
    """The model works, but would not or could not answer this prompt."""


class BudgetError(InputError):
    """Today's tokens are spent."""


class OvertakenError(InputError):
    """What a turn was built on changed before it could be stored."""
