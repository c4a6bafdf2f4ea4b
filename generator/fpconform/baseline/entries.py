"""What a baseline holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import groupby
from typing import NamedTuple

from fpconform.harness.known import Known, holds

BUILT_IN = "builtin"
"""The value of --baseline that asks for a backend's own."""

BASELINE_SCHEMA = 2


class Key(NamedTuple):
    case: str
    route: str
    coverage: str


class Answered(NamedTuple):
    """A case that a backend has answered on a route, or one shape of that case."""

    case: str
    route: str

    shape: str = ""
    """As MxNxK or MxK. Empty for the case itself."""


@dataclass(frozen=True)
class Baseline:
    known: Mapping[Key, Known] = field(default_factory=dict)
    supported: frozenset[Answered] = frozenset()

    only: Mapping[str, "Baseline"] = field(default_factory=dict)
    """Further entries, by the condition on a tool's version under which they apply."""

    is_given: bool = field(default=False, compare=False)
    """Whether the user asked for a baseline, even if it has no entry."""

    def supports(self, case: str, route: str) -> bool:
        return Answered(case, route) in self.supported

    def has_entry(self, key: Key) -> bool:
        return key in self.known or self.supports(key.case, key.route)

    def routes_of(self, case: str) -> list[str]:
        return [route for _, route, shape in self.by_case.get(case, ()) if not shape]

    def known_of(self, case: str, coverage: str) -> Mapping[str, Known]:
        """The entries for a case and coverage, by route."""
        return self._known_by_table.get((case, coverage), {})

    @cached_property
    def _known_by_table(self) -> dict[tuple[str, str], dict[str, Known]]:
        tables: dict[tuple[str, str], dict[str, Known]] = {}
        for key, known in self.known.items():
            tables.setdefault((key.case, key.coverage), {})[key.route] = known
        return tables

    def shapes_of(self, case: str, route: str) -> list[str]:
        return [shape for _, on, shape in self.by_case.get(case, ()) if shape and on == route]

    @cached_property
    def by_case(self) -> dict[str, list[Answered]]:
        """`supported`, sorted and grouped by the case's id."""
        groups = groupby(sorted(self.supported), lambda answered: answered.case)
        return {case: list(group) for case, group in groups}

    def of_case(self, case: str) -> "Baseline":
        known = {key: entry for key, entry in self.known.items() if key.case == case}
        only = {condition: part.of_case(case) for condition, part in self.only.items()}
        return Baseline(known, frozenset(self.by_case.get(case, ())), only)

    def for_tools(self, tools: Mapping[str, str]) -> "Baseline":
        """All that applies to these versions."""
        parts = [part for condition, part in self.only.items() if holds(condition, tools)]
        return reduce(Baseline.plus, parts, replace(self, only={}))

    def updated(self, tools: Mapping[str, str], new: "Baseline") -> "Baseline":
        """With `new` in place of `for_tools(tools)`, and no change for the other conditions."""
        current = [condition for condition in self.only if holds(condition, tools)]
        if not current:
            return replace(new, only=self.only)
        others = {**{_opposite(condition): Baseline() for condition in current}, **self.only}
        wholes = {condition: self.plus(part) for condition, part in others.items()}
        wholes |= dict.fromkeys(current, new)
        common = self.shared_with(new)
        return replace(common, only={key: whole.less(common) for key, whole in wholes.items()})

    def plus(self, other: "Baseline") -> "Baseline":
        known, supported = {**self.known, **other.known}, self.supported | other.supported
        return replace(self, known=known, supported=supported, only={})

    def less(self, other: "Baseline") -> "Baseline":
        known = {key: entry for key, entry in self.known.items() if not other._has(key, entry)}
        return Baseline(known, self.supported - other.supported)

    def shared_with(self, other: "Baseline") -> "Baseline":
        """What both baselines have. An entry gets the versions of both."""
        known = {}
        for key, entry in self.known.items():
            if other._has(key, entry):
                versions = sorted({*entry.versions, *other.known[key].versions})
                known[key] = replace(entry, versions=tuple(versions))
        return Baseline(known, self.supported & other.supported)

    def _has(self, key: Key, entry: Known) -> bool:
        return key in self.known and replace(self.known[key], versions=entry.versions) == entry


def _opposite(condition: str) -> str:
    tool, relation, version = condition.split()
    return f"{tool} {'>=' if relation == '<' else '<'} {version}"
