"""The one place that turns an error into a status and words."""

from aiohttp import web

from emorag.bot.words.failures import apology
from emorag.bot.words.markup import unescaped
from emorag.core import errors

# The first that fits is given.
_STATUSES = {
    errors.NotLoggedInError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.RateLimitError: 429,
    errors.BudgetError: 429,
    errors.InputError: 400,
    errors.ModelError: 502,
    errors.PlatformError: 503,
    errors.StorageError: 503,
    Exception: 500,
}


def status_of(error: Exception) -> int:
    return next(status for kind, status in _STATUSES.items() if isinstance(error, kind))


def words_for(error: Exception, to_owner: bool = False) -> str:
    """The owner may also see the cause, which is otherwise only in the log."""
    words = unescaped(apology(error))
    return (
        f"The model failed. {error}" if to_owner and isinstance(error, errors.ModelError) else words
    )


def too_large(most_bytes: int) -> errors.TooLargeError:
    size = f"{most_bytes >> 20} MiB" if most_bytes >> 20 else f"{most_bytes >> 10} KiB"
    return errors.TooLargeError(f"That is over the limit of {size}.")


def limited(request: web.Request, most_bytes: int) -> web.Request:
    """Returns a request whose body may have that size. A larger one is refused unread."""
    if (request.content_length or 0) > most_bytes:
        raise too_large(most_bytes)
    return request.clone(client_max_size=most_bytes)
