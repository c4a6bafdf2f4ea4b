"""A conversion and its exception flags are two cases, which may share a file."""

from dataclasses import replace
from typing import NamedTuple

from fpconform.model.cases import Case
from fpconform.model.elementwise import FLAGS_OF


class Pair(NamedTuple):
    result: Case
    flags: Case


def pair_of(case: Case) -> Pair | None:
    """The pair of which the case is either half, if its operation has flags."""
    for plain, flags in FLAGS_OF.items():
        if case.operation in (plain, flags):
            return Pair(replace(case, operation=plain), replace(case, operation=flags))
    return None
