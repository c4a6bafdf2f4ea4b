"""Explains the terms, formats and operations that a page uses, and no others."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import unescape

from fpconform.model.cases import Operation
from fpconform.model.formats import BUILT_IN, Format
from fpconform.report.html.meanings import format_meaning, meanings

_NOT_PROSE = re.compile(r"<pre.*?</pre>|<[^>]*>", re.DOTALL)
_WORD = re.compile(r"sha-256|nearest profile|\(see --|2\^|\w+")


@dataclass(frozen=True)
class Glossary:
    page: str
    """The table of terms.toml that has this kind of page's own terms."""

    own_formats: Iterable[Format]
    operations: Iterable[Operation]

    def entries(self, html: str) -> list[tuple[str, str]]:
        """The terms in this part of a page, and in their own meanings, in alphabetical order."""
        found = {operation.name: _operation_meaning(operation) for operation in self.operations}
        words = _words(unescape(_NOT_PROSE.sub(" ", html)))
        candidates = list(self._candidates())
        while True:
            words |= _words(" ".join(found.values()))
            new = {
                spellings[0]: meaning
                for spellings, meaning in candidates
                if spellings[0] not in found and words & set(map(str.lower, spellings))
            }
            if not new:
                return sorted(found.items(), key=lambda entry: entry[0].lower())
            found |= new

    def _candidates(self) -> Iterator[tuple[list[str], str]]:
        terms = meanings("terms")
        for key, meaning in {**terms["both"], **terms[self.page]}.items():
            yield key.split("|"), meaning
        for kind in (*BUILT_IN.values(), *self.own_formats):
            yield [kind.name], format_meaning(kind)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _operation_meaning(operation: Operation) -> str:
    return f"An operation: {operation.summary}."
