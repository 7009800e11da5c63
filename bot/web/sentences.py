"""Puts sentences on a page, in the reader's language. A translation is text, and never HTML.

A sentence may hold `code`, **emphasis**, and a [link] to the address in its value `link`.
"""

import re
from collections.abc import Iterable
from html import unescape
from typing import Any, Literal

from markupsafe import Markup, escape

from emorag.bot.locales import in_scripts
from emorag.bot.web.wording import on_the_web
from emorag.core.text import language
from emorag.core.text.language import Count, Language, Text, current_language

_MARKS = {
    r"`([^`]+)`": r"<code>\1</code>",
    r"\*\*([^*]+)\*\*": r"<b>\1</b>",
}
_LINK = r"\[([^][]+)\]"
_ELSEWHERE = ' target="_blank" rel="noreferrer"'


class _Escaping(Language):
    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Markup):
            return value
        if format_spec in ("list", "and", "or"):
            return super().format_field(map(escape, value), format_spec)
        # A date's pattern may hold quotes.
        return escape(super().format_field(value, unescape(format_spec)))


def as_html(text: Text) -> Markup:
    spoken = current_language()
    html = str(escape(text.translated(on_the_web(spoken, keeps_marks=True))))
    opens = _ELSEWHERE if str(text.values.get("link")).startswith("https://") else ""
    for mark, tag in (*_MARKS.items(), (_LINK, rf'<a href="{{link}}"{opens}>\1</a>')):
        # A translation gets only the kinds of mark that the English has.
        if re.search(mark, text.template):
            html = re.sub(mark, tag, html)
    if text.values:
        html = _Escaping(spoken.code).vformat(html, (), text.values)
    return Markup(html)


def say(template: str, /, **values: object) -> Markup:
    return as_html(Text(template, **values))


def say_count(one: str, many: str, count: int, /, **values: object) -> Markup:
    return as_html(Count(one, many, count, **values))


def say_list(items: Iterable[object], joined_by: Literal["list", "and", "or"] = "list") -> Markup:
    return Markup(language.say_list(map(escape, items), joined_by))


def number(value: float, format_spec: str = ",") -> str:
    return current_language().format_field(value, format_spec)


def as_label(words: object) -> str:
    """For words that usually stand inside a sentence. The other letters keep their case."""
    text = str(words)
    return text[:1].upper() + text[1:]


def for_scripts() -> dict[str, object]:
    """The scripts' sentences. One that follows a number has a form for each of CLDR's kinds."""
    spoken = current_language()
    examples = {spoken.locale.plural_form(count): count for count in (10**6, *range(12))}
    return {
        one: {kind: spoken.catalogue.ngettext(one, many, n) for kind, n in examples.items()}
        if many
        else spoken.catalogue.gettext(one)
        for one, many in in_scripts().items()
    }
