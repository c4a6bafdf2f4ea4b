"""FileCheck patterns that follow values from one operation to the next."""

import re
from collections import Counter
from typing import NamedTuple

ANY_VALUE = "%{{[^ ]+}}"


class CheckLine(NamedTuple):
    pattern: str

    suffix: str = ""
    """The directive's suffix, such as `-DAG`."""


class CheckLines:
    """The check lines of one MLIR function. A line names its result for the later lines."""

    def __init__(self) -> None:
        self.lines: list[CheckLine] = []
        self._uses: Counter[str] = Counter()

    def arguments(self, *names: str) -> list[str]:
        variables = [name.upper() for name in names]
        listed = ", ".join(f"%[[{variable}:[^:]+]]: {{{{[^,]+}}}}" for variable in variables)
        self.lines.append(CheckLine(listed.removesuffix(" {{[^,]+}}"), "-SAME"))
        self._uses.update(variables)
        return [f"%[[{variable}]]" for variable in variables]

    def value(self, name: str, operation: str, suffix: str = "") -> str:
        """Expect `operation`. Returns the pattern of its result."""
        variable = name.upper()
        count = self._uses[variable]
        self._uses[variable] += 1
        if count:
            variable += f"_{count}"
        self.lines.append(CheckLine(f"%[[{variable}:.+]] = {operation}", suffix))
        return f"%[[{variable}]]"

    def returning(self, value: str) -> list[CheckLine]:
        return [*self.lines, CheckLine(f"return {value} :")]


def any_of(*texts: str) -> str:
    """A pattern for exactly one of the texts."""
    choices = [re.sub(r"[][.]", r"\\\g<0>", text) for text in dict.fromkeys(texts)]
    if len(choices) == 1:
        return texts[0]
    listed = "|".join(filter(None, choices))
    return f"{{{{({listed})?}}}}" if "" in choices else f"{{{{{listed}}}}}"
