"""Expands a suite into cases. The user's choices widen the suite, and then filter its cases."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from fpconform.catalog.registry import OPERATIONS, brought_by
from fpconform.catalog.suites import Suite
from fpconform.model.cases import Case, Operation
from fpconform.model.formats import FORMATS, WIDE, Format
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import Rounding
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.groups import Group


@dataclass(frozen=True)
class Choices:
    """The options, looked up. An empty one leaves the choice to the suite."""

    operations: Collection[Operation] = ()
    sources: Collection[Format] = ()
    targets: Collection[Format] = ()
    second_sources: tuple[Format, ...] = ()
    profiles: tuple[Profile, ...] = ()
    roundings: tuple[Rounding, ...] = ()

    def expand(
        self, suite: Suite, default_profiles: Sequence[Profile]
    ) -> Iterator[tuple[Case, Coverage]]:
        """The cases in the suite's order, with repeats, and with those that their profile lacks."""
        for group in (*suite.groups, self._own_operations(suite)):
            widened = self._widened(group, default_profiles)
            for operation, source, target in widened.signatures():
                if _allows(self.sources, source) and _allows(self.targets, target):
                    for case in widened.cases_of(operation, source, target, default_profiles):
                        if self._keeps(case, group):
                            yield case, group.coverage

    def _own_operations(self, suite: Suite) -> Group:
        """A user's operations that the suite lacks, with its first group's inputs and roundings."""
        own = [
            operation
            for operation in self.operations
            if operation.name not in OPERATIONS
            and not any(operation in group.operations for group in suite.groups)
        ]
        first = suite.groups[0]
        return Group(
            tuple(sorted(own, key=repr)), roundings=first.roundings, coverage=first.coverage
        )

    def _widened(self, group: Group, default_profiles: Sequence[Profile]) -> Group:
        """The group's wanted operations, with the profiles, roundings and formats named."""
        formats = {*self.sources, *self.targets}
        wanted: Collection[Operation] = self.operations or group.operations
        if group.on_request and not (self.operations or self.second_sources):
            wanted = brought_by(self.profiles or default_profiles, formats)
        return replace(
            group,
            operations=tuple(operation for operation in group.operations if operation in wanted),
            profiles=self.profiles or group.profiles,
            roundings=self.roundings or group.roundings,
            second_sources=group.second_sources or self.second_sources,
            requested_targets=tuple(self.targets),
            # No suite can list a user's own format, and most list no draft one.
            also=tuple(sorted(formats.difference(FORMATS.values()), key=repr)),
        )

    def _keeps(self, case: Case, group: Group) -> bool:
        if not _allows(self.second_sources, case.second_source):
            return False
        own = case.operation.default_rounding(case.source, case.target, case.profile)
        usual = case.rounding in (own, *group.roundings)
        if usual or case.target not in WIDE:
            return True
        # A wide result is seldom inexact, so one --rounding leaves it out unless it was asked for.
        only_wide = bool(self.targets) and not any(target.is_narrow for target in self.targets)
        return only_wide or bool(self.operations) or len(self.roundings) == len(Rounding)


def _allows(chosen: Collection[Format], candidate: Format | None) -> bool:
    return not chosen or candidate in chosen
