"""What a baseline holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from fpconform.harness.known import Known

BUILT_IN = "builtin"
"""The value of --baseline that asks for a backend's own."""

BASELINE_SCHEMA = 2


class Key(NamedTuple):
    case: str
    route: str
    coverage: str


@dataclass(frozen=True)
class Baseline:
    known: Mapping[Key, Known] = field(default_factory=dict)

    supported: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each case, the routes on which the backend has answered it."""

    def supports(self, case: str, route: str) -> bool:
        return route in self.supported.get(case, ())

    def of_case(self, case: str) -> "Baseline":
        known = {key: each for key, each in self.known.items() if key.case == case}
        return Baseline(known, {case: self.supported.get(case, frozenset())})
