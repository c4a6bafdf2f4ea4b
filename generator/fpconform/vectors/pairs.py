"""An operation and its exception flags are two cases, which may share a file."""

from dataclasses import replace
from typing import NamedTuple

from fpconform.model.cases import Case


class Pair(NamedTuple):
    result: Case
    flags: Case


def pair_of(case: Case) -> Pair | None:
    """The pair of which the case is either half, if its operation has flags."""
    operations = case.operation.with_flags()
    return Pair(*(replace(case, operation=half) for half in operations)) if operations else None
