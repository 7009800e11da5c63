"""Loads pretrained models by name or folder."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from emorag.core.errors import ModelError

log = logging.getLogger(__name__)
Loaded = TypeVar("Loaded")


def load_pretrained(
    loader: Callable[..., Loaded], name: str, setting: str, **options: Any
) -> Loaded:
    """Prefers the copy on disk, so that a start needs no network."""
    from transformers.utils import logging as transformers_logging

    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        return loader(name, local_files_only=True, **options)
    except Exception:
        log.info("Downloading %s; this happens once.", name)
    try:
        return loader(name, **options)
    except Exception as error:
        # The hub, the file system and each architecture raise their own kinds of error.
        cause = str(error).strip().partition("\n")[0][:200]
        raise ModelError(
            f"Cannot load the model {name} ({cause}). "
            f"Check {setting}, and that this machine can reach huggingface.co."
        ) from error
