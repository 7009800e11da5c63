"""Sentences in templates: values and translations stay text."""

from datetime import UTC
from gettext import NullTranslations

import pytest
from markupsafe import Markup

from emorag.bot.web.rendering import TEMPLATES
from emorag.core.text.language import Language, Text, speaking


class Translating(NullTranslations):
    def __init__(self, translation):
        super().__init__()
        self.translation = translation

    def gettext(self, message):
        return self.translation

    def ngettext(self, one, many, count):
        return self.translation


def shown(expression, **context):
    return TEMPLATES.from_string("{{ " + expression + " }}").render(context)


@pytest.mark.parametrize(
    ("expression", "html"),
    [
        ("say('Hi, **{name}**.', name=name)", "Hi, <b>&lt;i&gt;`{x}`</b>."),
        ("say('Type `/web`.')", "Type <code>/web</code>."),
        ("say('See [it].', link='/a?b=\"')", 'See <a href="/a?b=&#34;">it</a>.'),
        ("say('{names:and}', names=[rule, '<'])", "<hr> and &lt;"),
        ("say_list([rule, '<', 'c'], 'or')", "<hr>, &lt; or c"),
        ("say_count('{count} {rule}', '{count:,} {rule}s', 1200, rule=rule)", "1,200 <hr>s"),
        ("say('Then: {text}', text=text)", "Then: 1 &lt; 2"),
        ("text", "1 &lt; 2"),
    ],
)
def test_values_are_escaped_unless_they_are_markup(expression, html):
    text = Text("1 < {more}", more=2)
    assert shown(expression, name="<i>`{x}`", rule=Markup("<hr>"), text=text) == html


@pytest.mark.parametrize(
    "expression",
    ["say('Hi, {name}.', name='M')", "say_count('{name}', '{name}s', 2, name='M')", "text"],
)
def test_a_hostile_translation_stays_text(expression):
    hostile = Translating('"><script>{name}</script> `a` **b** [c]')
    with speaking(Language("de", hostile)):
        html = shown(expression, text=Text("Hi, {name}.", name="M"))
    assert html == "&#34;&gt;&lt;script&gt;M&lt;/script&gt; `a` **b** [c]"


def test_dates_and_numbers_follow_the_language():
    with speaking(Language("de")):
        assert shown("moment | day", moment=86400 * 62, zone=UTC) == "4. März 1970"
        assert shown("amount | number(',.1f')", amount=1234.56) == "1.234,6"
