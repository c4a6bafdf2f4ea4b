"""Turns suites and the options that narrow them into a list of cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from fpconform.catalog.registry import find_profile
from fpconform.catalog.suites import DEFAULT_SUITE, find_suite, match_operations
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case
from fpconform.model.formats import FORMATS, find_format
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import find_rounding
from fpconform.vectors.coverage import Coverage, wider


class Selected(NamedTuple):
    case: Case
    coverage: Coverage


@dataclass(frozen=True)
class Selection:
    """The values of --suite, --op, --src, --dst, --profile and --rounding."""

    suite: tuple[str, ...] = ()
    op: tuple[str, ...] = ()
    src: tuple[str, ...] = ()
    dst: tuple[str, ...] = ()
    profile: tuple[str, ...] = ()
    rounding: tuple[str, ...] = ()

    def arguments(self) -> list[str]:
        """As a command line. A file appears without its folder, so output has no machine's path."""
        return [
            word
            for option, values in vars(self).items()
            for value in values
            for word in (f"--{option}", Path(value).name)
        ]

    def cases(self, default_profiles: Sequence[Profile]) -> list[Selected]:
        """The selected cases in the suites' order. There is at least one."""
        chosen: dict[str, Selected] = {}
        obstacles: dict[str, str] = {}
        for case, coverage in self._candidates(default_profiles):
            if obstacle := case.operation.obstacle(case):
                obstacles.setdefault(case.operation.name, obstacle)
                continue
            earlier = chosen.get(case.id, Selected(case, coverage))
            if earlier.case != case:
                raise InputError(
                    f"two different cases are named {case.id}; rename a profile or format"
                )
            chosen[case.id] = Selected(case, wider(coverage, earlier.coverage))
        for name in {each.case.operation.name for each in chosen.values()}:
            obstacles.pop(name, None)
        asked_for = [found[0].name for found in map(match_operations, self.op) if len(found) == 1]
        for name, obstacle in obstacles.items():
            if name in asked_for or not chosen:
                raise InputError(obstacle)
        if not chosen:
            raise InputError(self._why_empty())
        return list(chosen.values())

    def _candidates(self, default_profiles: Sequence[Profile]) -> Iterator[Selected]:
        operations = {each for name in self.op for each in match_operations(name)}
        sources, targets = set(map(find_format, self.src)), set(map(find_format, self.dst))
        # No suite can list a user's own format, and most list no draft one.
        further = tuple(sorted((sources | targets) - set(FORMATS.values()), key=repr))
        profiles = tuple(map(find_profile, self.profile))
        roundings = tuple(map(find_rounding, self.rounding))
        for suite in [find_suite(name) for name in self.suite or [DEFAULT_SUITE]]:
            for group in suite.groups:
                changed = replace(
                    group,
                    operations=tuple(
                        each for each in group.operations if each in (operations or [each])
                    ),
                    profiles=profiles or group.profiles,
                    roundings=roundings or group.roundings,
                    also=further,
                )
                for case in changed.cases(default_profiles):
                    # A widening seldom rounds, so --rounding leaves it out unless --op names it.
                    own = case.rounding in (case.operation.roundings[0], *group.roundings)
                    if (
                        case.source in (sources or [case.source])
                        and case.target in (targets or [case.target])
                        and (own or operations or not case.operation.widens)
                    ):
                        yield Selected(case, group.coverage)

    def _why_empty(self) -> str:
        message = f"no case matches {' '.join(self.arguments())}"
        for name in self.op:
            for operation in match_operations(name)[:1]:
                message += f"; {operation.name} is {operation.summary}"
        return message + "; see `fpconform list cases`"
