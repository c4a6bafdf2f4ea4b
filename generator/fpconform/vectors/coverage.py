"""How many of a case's inputs are tested."""

from enum import Enum

from fpconform.harness.errors import look_up


class Coverage(Enum):
    """From the narrowest to the widest. A case that is selected twice gets the wider one."""

    EDGES = "edges"
    SMOKE = "smoke"
    EXHAUSTIVE = "exhaustive"


def find_coverage(name: object) -> Coverage:
    return look_up("kind of inputs", name, {kind.value: kind for kind in Coverage})


def wider(first: Coverage, second: Coverage) -> Coverage:
    return max(first, second, key=list(Coverage).index)
