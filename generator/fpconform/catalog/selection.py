"""Turns suites and the options that narrow them into a list of cases."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from fpconform.base.toml_file import is_toml
from fpconform.catalog.choices import Choices
from fpconform.catalog.registry import find_profile
from fpconform.catalog.suites import DEFAULT_SUITE, find_suite, match_operations
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case, Operation
from fpconform.model.format_file import find_formats
from fpconform.model.profiles.profile import OCP, Profile
from fpconform.model.rounding import match_roundings
from fpconform.vectors.coverage import Coverage, wider

Value = TypeVar("Value")


Name = str | int | os.PathLike[str]
Names = Name | Iterable[Name] | None
"""One value of a repeatable option, several, or none."""


def as_words(values: Names) -> tuple[str, ...]:
    if values is None:
        return ()
    if isinstance(values, str) or not isinstance(values, Iterable):
        return (str(values),)
    return tuple(map(str, values))


class Selected(NamedTuple):
    case: Case
    coverage: Coverage


@dataclass(frozen=True)
class Selection:
    """The values of --suite, --op, --src, --dst, --profile, --rounding and --src2."""

    suite: tuple[str, ...] = ()
    op: tuple[str, ...] = ()
    src: tuple[str, ...] = ()
    dst: tuple[str, ...] = ()
    profile: tuple[str, ...] = ()
    rounding: tuple[str, ...] = ()
    src2: tuple[str, ...] = ()

    def arguments(self) -> list[str]:
        """As a command line. A file appears without its folder, so output has no machine's path."""
        return [
            word
            for option, values in vars(self).items()
            for value in values
            for word in (f"--{option}", Path(value).name)
        ]

    def or_else(self, defaults: Mapping[str, str]) -> "Selection":
        """With these values for the options that have none. A suite file stands as it is."""
        if any(map(is_toml, self.suite)):
            return self
        return replace(
            self, **{name: getattr(self, name) or (value,) for name, value in defaults.items()}
        )

    @property
    def suite_names(self) -> str:
        return ", ".join(Path(name).name for name in self.suite) or DEFAULT_SUITE

    def cases(self, default_profiles: Sequence[Profile]) -> list[Selected]:
        """The selected cases in the suites' order. There is at least one."""
        chosen: dict[str, Selected] = {}
        unsupported: dict[str, str] = {}
        named: dict[str, Operation] = {}
        for case, coverage in self._candidates(default_profiles):
            if reason := case.unsupported_reason:
                unsupported.setdefault(case.operation.name, reason)
                continue
            if named.setdefault(case.operation.name, case.operation) != case.operation:
                raise InputError(f"two different operations are named {case.operation.name}")
            earlier = chosen.get(case.id, Selected(case, coverage))
            if earlier.case != case:
                raise InputError(
                    f"two different cases are named {case.id}; rename a profile or format"
                )
            chosen[case.id] = Selected(case, wider(coverage, earlier.coverage))
        for name in {case.operation.name for case, _ in chosen.values()}:
            unsupported.pop(name, None)
        # A pattern may match operations that the profile lacks. A name may not.
        asked_for = [found[0].name for found in map(match_operations, self.op) if len(found) == 1]
        for name, reason in unsupported.items():
            if name in asked_for or not chosen:
                raise InputError(reason)
        if not chosen:
            raise InputError(self._why_empty())
        return list(chosen.values())

    def for_backend(
        self, own: Sequence["Selection"], default_profiles: Sequence[Profile]
    ) -> list[Selected]:
        """The cases for a backend that has its `own` selections, which fill in the empty options.

        A suite file says what is required, and so stands as it is.
        """
        if not own or any(map(is_toml, self.suite)):
            return self.cases(default_profiles)
        asked = {operation.name for operation in _find_all(self.op, match_operations)}
        options = {name: values for name, values in vars(self).items() if values and name != "op"}
        found: list[Selected] = []
        for selection in own:
            part = replace(selection, **options)
            if (not asked or asked & set(part.op)) and any(part._candidates(default_profiles)):
                found += part.cases(default_profiles)
        if others := asked.difference(*(selection.op for selection in own)):
            every = self.cases(default_profiles)
            found += [selected for selected in every if selected.case.operation.name in others]
        distinct = {selected.case.id: selected for selected in found}
        return list(distinct.values()) or self.cases(default_profiles)

    def selected_nothing(self, cases: Collection[Case]) -> list[str]:
        """A line for each value, of an option or in a suite file, that gives no case."""
        options: dict[str, tuple[Callable[[str], Iterable[object]], set[object]]] = {
            "op": (match_operations, {case.operation for case in cases}),
            "src": (find_formats, {case.source for case in cases}),
            "src2": (find_formats, {case.second_source for case in cases}),
            "dst": (find_formats, {case.target for case in cases}),
            "profile": (lambda name: [find_profile(name)], {case.profile for case in cases}),
            "rounding": (match_roundings, {case.rounding for case in cases}),
        }
        lines = [
            f"--{option} {Path(value).name} selected nothing"
            for option, (find, present) in options.items()
            for value in getattr(self, option)
            if present.isdisjoint(find(value))
        ]
        if len(self.suite) > 1:
            lines += [
                f"--suite {Path(name).name} selected nothing"
                for name in self.suite
                if not any(replace(self, suite=(name,))._candidates([OCP]))
            ]
        for name in self.suite:
            lines += find_suite(name).selected_nothing()
        return lines

    def _candidates(self, default_profiles: Sequence[Profile]) -> Iterator[tuple[Case, Coverage]]:
        choices = Choices(
            sources=_find_all(self.src, find_formats),
            targets=_find_all(self.dst, find_formats),
            profiles=tuple(map(find_profile, self.profile)),
            operations=_find_all(self.op, match_operations),
            roundings=_find_all(self.rounding, match_roundings),
            second_sources=_find_all(self.src2, find_formats),
        )
        for suite in [find_suite(name) for name in self.suite or [DEFAULT_SUITE]]:
            yield from choices.expand(suite, default_profiles)

    def _why_empty(self) -> str:
        message = f"no case matches {' '.join(self.arguments())}"
        for name in self.op:
            for operation in match_operations(name)[:1]:
                message += f"; {operation.name} is {operation.summary}"
        return message + "; see `fpconform list cases`"


def as_selection(**options: Names) -> Selection:
    known = [option.name for option in fields(Selection)]
    if strange := [name for name in options if name not in known]:
        raise TypeError(f"unexpected keyword argument {strange[0]!r}; use {', '.join(known)}")
    return Selection(**{name: as_words(values) for name, values in options.items()})


def _find_all(names: Iterable[str], find: Callable[[str], Iterable[Value]]) -> tuple[Value, ...]:
    """All that the names stand for, in order and without repeats."""
    return tuple(dict.fromkeys(value for name in names for value in find(name)))
