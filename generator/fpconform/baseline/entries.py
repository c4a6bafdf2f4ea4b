"""What a baseline holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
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
    """A shape that a backend has answered, as MxNxK or MxK."""

    case: str
    route: str
    shape: str


@dataclass(frozen=True)
class Baseline:
    known: Mapping[Key, Known] = field(default_factory=dict)

    supported: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each case, the routes on which the backend has answered it."""

    only: Mapping[str, "Baseline"] = field(default_factory=dict)
    """Further entries, by the condition on a tool's version under which they apply."""

    shapes: frozenset[Answered] = frozenset()

    is_given: bool = field(default=False, compare=False)
    """Whether the user asked for a baseline, even if it has no entry."""

    def supports(self, case: str, route: str) -> bool:
        return route in self.supported.get(case, ())

    def has_entry(self, key: Key) -> bool:
        return key in self.known or self.supports(key.case, key.route)

    def shapes_of(self, case: str, route: str) -> list[str]:
        return self._shapes_by_route.get((case, route), [])

    @cached_property
    def _shapes_by_route(self) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for case, route, shape in sorted(self.shapes):
            found.setdefault((case, route), []).append(shape)
        return found

    def of_case(self, case: str) -> "Baseline":
        known = {key: each for key, each in self.known.items() if key.case == case}
        only = {condition: part.of_case(case) for condition, part in self.only.items()}
        shapes = frozenset(each for each in self.shapes if each.case == case)
        return Baseline(known, {case: self.supported.get(case, frozenset())}, only, shapes)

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
        supported = dict(self.supported)
        for case, routes in other.supported.items():
            supported[case] = supported.get(case, frozenset()) | routes
        known, shapes = {**self.known, **other.known}, self.shapes | other.shapes
        return replace(self, known=known, supported=supported, only={}, shapes=shapes)

    def less(self, other: "Baseline") -> "Baseline":
        known = {key: each for key, each in self.known.items() if not other._has(key, each)}
        supported = {
            case: routes - other.supported.get(case, frozenset())
            for case, routes in self.supported.items()
        }
        return Baseline(known, supported, shapes=self.shapes - other.shapes)

    def shared_with(self, other: "Baseline") -> "Baseline":
        """What both have. An entry gets the versions of both."""
        known = {
            key: replace(each, versions=tuple(sorted({*each.versions, *other.known[key].versions})))
            for key, each in self.known.items()
            if other._has(key, each)
        }
        supported = {
            case: routes & other.supported.get(case, frozenset())
            for case, routes in self.supported.items()
        }
        return Baseline(known, supported, shapes=self.shapes & other.shapes)

    def _has(self, key: Key, entry: Known) -> bool:
        return key in self.known and replace(self.known[key], versions=entry.versions) == entry


def _opposite(condition: str) -> str:
    tool, relation, version = condition.split()
    return f"{tool} {'>=' if relation == '<' else '<'} {version}"
