"""Many case ids in a few lines, with braces as a shell has them: `extf-{f8E5M2,f8E4M3}-f16-...`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from fpconform.harness.errors import InputError

_MOST_IDS = 1 << 16
_CHOICE = re.compile(r"\{([^{}]*)\}")

_Pattern = tuple[tuple[str, ...], ...]
"""The alternatives for each of the words that hyphens divide."""


def expand(pattern: str) -> list[str]:
    texts = _CHOICE.split(pattern)  # Every second one is from between braces.
    choices = [text.split(",") if place % 2 else [text] for place, text in enumerate(texts)]
    if any("{" in text or "}" in text for text in texts):
        raise InputError(f"the braces of {pattern!r:.80} do not pair up")
    if math.prod(map(len, choices)) > _MOST_IDS:
        raise InputError(f"{pattern!r:.80} stands for more than the limit of {_MOST_IDS:,} cases")
    return ["".join(word.strip() for word in words) for words in product(*choices)]


def contract(ids: Iterable[str]) -> list[str]:
    """Patterns that expand to exactly these ids."""
    patterns: list[_Pattern] = sorted(set(map(_pattern_of, ids)))
    for place in reversed(range(max(map(len, patterns), default=0))):
        patterns = _joined_at(patterns, place)
    return sorted("-".join(map(_text, pattern)) for pattern in patterns)


def _pattern_of(case_id: str) -> _Pattern:
    return tuple((word,) for word in case_id.split("-"))


def _joined_at(patterns: list[_Pattern], place: int) -> list[_Pattern]:
    """Join the patterns that differ only in the word at `place`."""
    choices: dict[tuple[_Pattern, _Pattern], list[str]] = defaultdict(list)
    for pattern in patterns:
        if place < len(pattern):
            choices[pattern[:place], pattern[place + 1 :]] += pattern[place]
    joined = [(*before, tuple(sorted(words)), *after) for (before, after), words in choices.items()]
    return joined + [pattern for pattern in patterns if place >= len(pattern)]


def _text(words: tuple[str, ...]) -> str:
    return words[0] if len(words) == 1 else f"{{{','.join(words)}}}"
