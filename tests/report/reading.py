"""Reads an HTML page's text without a browser."""

from html.parser import HTMLParser


class _Section(HTMLParser):
    def __init__(self, identifier):
        super().__init__()
        self.identifier, self.tag, self.depth, self.pieces = identifier, None, 0, []

    def handle_starttag(self, tag, attributes):
        if self.depth and tag == self.tag:
            self.depth += 1
        elif ("id", self.identifier) in attributes:
            self.tag, self.depth = tag, 1
        if self.depth and tag not in ("b", "code", "a", "span"):
            self.pieces.append(" ")

    def handle_endtag(self, tag):
        if self.depth and tag == self.tag:
            self.depth -= 1

    def handle_data(self, data):
        if self.depth:
            self.pieces.append(data)


def text_of(path, identifier):
    """The text in the element with this id, on one line. Empty if the page has none."""
    section = _Section(identifier)
    section.feed(path.read_text("utf-8"))
    return " ".join("".join(section.pieces).split())
