"""Reads a page as a person does."""

from html.parser import HTMLParser

READ_ATTRIBUTES = ("title", "alt", "aria-label", "placeholder", "data-confirm")


class Readable(HTMLParser):
    """Collects what a person reads. What stands in `code` is there to be typed."""

    def __init__(self, html):
        super().__init__()
        self.texts, self._in_code = [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self._in_code = tag in ("code", "style")
        self.texts += [value for name, value in attributes if name in READ_ATTRIBUTES and value]

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        if not self._in_code:
            self.texts.append(data)
