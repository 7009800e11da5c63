"""Loads pretrained models by name or folder."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from emorag.core.errors import ModelError
from emorag.core.models.local.downloads import download

Loaded = TypeVar("Loaded")

# A publisher can change a model under its name, and stored vectors and scores would then be wrong.
REVISIONS = {
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "MoritzLaurer/deberta-v3-large-zeroshot-v2.0": "cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
}


def load_pretrained(
    loader: Callable[..., Loaded], name: str, setting: str, **options: Any
) -> Loaded:
    """For a loader that is built on transformers, which would print its own notes and bars."""
    from transformers.utils import logging as transformers_logging

    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    return load(loader, name, setting, **options)


def load(loader: Callable[..., Loaded], name: str, setting: str, **options: Any) -> Loaded:
    """Prefers the copy on disk, so that a start needs no network."""
    revision = REVISIONS.get(name, "main")
    with suppress(Exception):
        return loader(name, revision=revision, local_files_only=True, **options)
    try:
        if not Path(name).exists():
            download(name, revision)
        return loader(name, revision=revision, **options)
    except Exception as error:
        # The hub, the file system and each architecture raise their own kinds of error.
        cause = str(error).strip().partition("\n")[0][:200]
        raise ModelError(
            f"Cannot load the model {name} ({cause}). "
            f"Check {setting}, and that this machine can reach huggingface.co."
        ) from error
