"""Finds the sentences that a catalogue must translate."""

from importlib.resources import files

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir

from emorag.core import errors

# The command line stays in English.
_FILES = [("cli/**", "ignore"), ("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]


def sentences() -> Catalog:
    """Other errors than `InputError` are for the operator's log, which stays in English."""
    shown = [
        name
        for name, kind in vars(errors).items()
        if isinstance(kind, type) and issubclass(kind, errors.InputError)
    ]
    marks = dict.fromkeys(["Text", "say", *shown], (1,)) | dict.fromkeys(
        ["Count", "say_count"], (1, 2)
    )
    catalogue = Catalog()
    for package in ("bot", "core"):
        folder = str(files(f"emorag.{package}"))
        found = extract_from_dir(folder, _FILES, {"**.html": {"silent": "false"}}, marks)
        for path, line, sentence, _, _ in found:
            catalogue.add(sentence, locations=[(f"{package}/{path}", line)])
    return catalogue
