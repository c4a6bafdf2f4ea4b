"""Carries a user's comments from a baseline into the text that replaces it.

Rewriting regroups the entries, so a comment finds its new place by what its line says: the case,
the key, or the table's cases and reason.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*"|'[^']*\''''
_TOKEN = re.compile(rf"""{_STRING}|#[^\n]*|[\[\]{{}}\n]|[^"'#\[\]{{}}\n]+""", re.DOTALL)
_CASE = re.compile(r"""\bcase["']?\s*=\s*["']([^"']*)""", re.IGNORECASE)
_DEPTH_CHANGES = {"[": 1, "{": 1, "]": -1, "}": -1}
_OWN_HEADER = "# Known faults, from `fpconform check --write-baseline`."


@dataclass(eq=False)
class _Line:
    """A table's heading, a key, or an item of `cases`, even if it was wrapped."""

    code: str = ""
    above: list[str] = field(default_factory=list)
    beside: str = ""

    is_item: bool = False
    """Whether the line starts inside an array."""

    @cached_property
    def key(self) -> str:
        return self.code.partition("=")[0].strip("\"' \t").lower()

    @cached_property
    def strings(self) -> set[str]:
        return {string.strip("\"'") for string in re.findall(_STRING, self.code, re.DOTALL)}

    @cached_property
    def cases(self) -> set[str]:
        return set(_CASE.findall(self.code))

    def take_comments(self, old: "_Line") -> None:
        self.above += old.above
        if old.beside and self.beside:
            self.above.append(old.beside.lstrip())
        else:
            self.beside += old.beside

    def text(self) -> str:
        indent = self.code[: len(self.code) - len(self.code.lstrip())]
        above = "".join(f"{indent}{comment}\n" for comment in self.above)
        return f"{above}{self.code}{self.beside}\n"


@dataclass(eq=False)
class _Table:
    """A heading and its lines. A file's first table holds the lines above any heading."""

    lines: list[_Line]

    @cached_property
    def is_supported(self) -> bool:
        return "supported" in self.lines[0].key

    @cached_property
    def strings(self) -> set[str]:
        return {string for line in self.lines for string in line.strings}

    @cached_property
    def subjects(self) -> set[str]:
        """The cases and the reason. A fault that shares none of these is another fault."""
        reasons = {text for line in self.lines if line.key == "reason" for text in line.strings}
        return reasons | {case for line in self.lines for case in line.cases}


def with_comments_of(old: str, new: str) -> str:
    """`new` with each comment of `old`. Those whose entry is gone come last. Both are TOML."""
    *old_lines, ending = _lines(old)
    lines = list(_lines(new))[:-1]
    old_top, *old_tables = _tables(old_lines)
    top, *tables = _tables(lines)
    for line in old_top.lines:
        line.above = [comment for comment in line.above if not comment.startswith(_OWN_HEADER)]
        top.lines[0].take_comments(line)

    by_case: dict[str, list[_Line]] = {}
    for line in lines:
        for case in line.cases:
            by_case.setdefault(case, []).append(line)
    last = []
    for table in old_tables:
        commented = [line for line in table.lines if line.above or line.beside]
        successor = _successor(table, tables) if commented else None
        for line in commented:
            if place := _place(line, successor, by_case):
                place.take_comments(line)
            else:
                subject = " ".join(", ".join(sorted(line.cases or table.subjects)).split())
                last.append(f"# Of an entry that is gone: {subject or line.code.strip()}")
                last += filter(None, [*line.above, line.beside.lstrip()])
    last = [*ending.above, *last]
    text = "".join(line.text() for line in lines)
    return "\n".join([text, *last, ""]) if last else text


def _successor(old: _Table, tables: Sequence[_Table]) -> _Table | None:
    if old.is_supported:
        related = [table for table in tables if table.is_supported]
    else:
        related = [table for table in tables if table.subjects & old.subjects]
    return max(related, key=lambda table: len(table.strings & old.strings), default=None)


def _place(old: _Line, table: _Table | None, by_case: dict[str, list[_Line]]) -> _Line | None:
    if old.cases:
        own = table.lines if table else []
        lines = [line for case in sorted(old.cases) for line in by_case.get(case, ())]
        return max(
            lines, key=lambda line: (len(line.strings & old.strings), line in own), default=None
        )
    if not table:
        return None
    return next((line for line in table.lines if line.key == old.key), table.lines[0])


def _tables(lines: Sequence[_Line]) -> list[_Table]:
    tables = [_Table([])]
    for line in lines:
        if line.key.startswith("[") and not line.is_item:
            tables.append(_Table([]))
        if line.key:
            tables[-1].lines.append(line)
    return tables


def _lines(text: str) -> Iterator[_Line]:
    """Every line, blank ones too, and then an empty one with the comments at the text's end."""
    line, depth, comment, has_code = _Line(), 0, "", False
    waiting: list[str] = []
    for token in _TOKEN.findall(text.removesuffix("\n") + "\n"):
        if token.startswith("#"):
            comment = token.rstrip()
        elif token != "\n":
            line.code += token
            has_code = has_code or bool(token.strip())
            depth += _DEPTH_CHANGES.get(token, 0)
        elif has_code and depth <= 1:
            line.code, line.above = line.code.rstrip(), waiting
            line.beside = f"  {comment}" if comment else ""
            yield line
            line, waiting, comment, has_code = _Line(is_item=depth > 0), [], "", False
        else:
            if comment:
                waiting.append(comment)
            elif not has_code:
                yield _Line()
            if not has_code:
                line.code = ""
            comment = ""
    yield _Line(above=waiting)
