"""Fetches a model's files ahead of its loader, which would say neither how much nor how far."""

import logging
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from emorag.core.progress import Progress

log = logging.getLogger(__name__)

_ANSWER_SECONDS = 15
# Repositories also hold the weights in other formats, which can be ten times as much.
_PART = r"(\d+_\w+/)?"
_DESCRIPTIONS = re.compile(rf"{_PART}[^/]+\.(json|txt|model|jinja)")
_WEIGHTS = [
    re.compile(rf"{_PART}{name}(-\d+-of-\d+)?\.{ending}")
    for name, ending in (("model", "safetensors"), ("pytorch_model", "bin"))
]
_turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@contextmanager
def in_log(announcement: str, name: str) -> Iterator[Progress]:
    """A line at each quarter."""
    log.info("%s", announcement)
    told = 0

    def report(done: int, total: int) -> None:
        nonlocal told
        if (quarters := 4 * done // total) > told:
            told = quarters
            log.info("%s: %d%% of %s", name, 100 * done // total, _size(total))

    yield report


display: Callable[[str, str], AbstractContextManager[Progress]] = in_log
"""A front end that has a terminal puts a bar here."""


def download(name: str, revision: str) -> None:
    """Says nothing if every file is on disk."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with _turns[name]:
        repository = _repository(name)
        missing = {
            file: size
            for file, size in _needed(repository, revision).items()
            if not isinstance(try_to_load_from_cache(repository, file, revision=revision), str)
        }
        if not (total := sum(missing.values())):
            return
        with display(f"Downloading {name} ({_size(total)}). This happens once.", name) as progress:
            done = 0
            for file, size in missing.items():
                counter = _counter(progress, done, size, total)
                hf_hub_download(repository, file, revision=revision, tqdm_class=counter)
                done += size
            progress(total, total)


def _repository(name: str) -> str:
    """Also fails soon where the hub is out of reach, as the listing has no time limit."""
    from huggingface_hub import model_info
    from huggingface_hub.errors import RepositoryNotFoundError

    if "/" not in name:
        # That library's own models may be named without it.
        with suppress(RepositoryNotFoundError):
            return _repository(f"sentence-transformers/{name}")
    model_info(name, timeout=_ANSWER_SECONDS)
    return name


def _needed(repository: str, revision: str) -> dict[str, int]:
    from huggingface_hub import RepoFile, list_repo_tree

    listed = list_repo_tree(repository, recursive=True, revision=revision)
    sizes = {each.path: each.size for each in listed if isinstance(each, RepoFile)}
    weights = next((form for form in _WEIGHTS if any(map(form.fullmatch, sizes))), _WEIGHTS[0])
    return {
        f: size for f, size in sizes.items() if _DESCRIPTIONS.fullmatch(f) or weights.fullmatch(f)
    }


def _counter(progress: Progress, before: int, size: int, total: int) -> Any:
    """The hub reports to progress bars, and may open two for one file. These draw nothing."""
    from huggingface_hub.utils.tqdm import tqdm

    furthest = 0

    class Counter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.n += n or 0
            furthest = min(max(furthest, int(self.n)), size)
            progress(before + furthest, total)

    return Counter


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"
