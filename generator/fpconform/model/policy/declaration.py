"""What the declaration of a switch holds."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any

from fpconform.model.formats import Format
from fpconform.model.policy.scope import Converting


@dataclass(frozen=True)
class FamilySwitches:
    """The switches that one family alone reads. It subclasses this, with a field for each."""


@dataclass(frozen=True)
class Switch:
    subject: str
    """What it decides, for `explain`."""

    applies: Callable[[Converting], bool]

    choices: tuple[Any, ...]
    """Its values, the default first."""

    takes_code: bool = False
    """Whether it also takes any NaN code, and so is set for one format at a time."""

    takes_number: bool = False
    """Whether it also takes any number that f32 holds and that is not negative."""

    with_previous: bool = False
    """Whether it acts together with the switch before it, so that `audit` tries them together."""

    strict: bool = False
    """Whether its other values only add a demand, which one counter-example refutes."""

    by_source: bool = False
    """Whether a profile file may also set it for the operations that read a format."""

    family: type[FamilySwitches] | None = None
    """The class that declares it, if that is not `Policy`."""

    into: Callable[[Format], bool] | None = None
    """For a family's switch, the `dst` formats of the cases that read it."""

    def spelling(self, value: Any) -> str:
        """One of its values as text."""
        if value is None:
            return "any"
        return hex(value) if self.takes_code else str(setting(value)).lower()


def switch(
    subject: str, applies: Callable[[Converting], bool], *choices: Any, **traits: Any
) -> Any:
    """A field of `Policy`."""
    return field(default=choices[0], metadata={Switch: Switch(subject, applies, choices, **traits)})


def family_switch(
    subject: str,
    *choices: Any,
    into: Callable[[Format], bool] = lambda target: True,
    **traits: Any,
) -> Any:
    """A field of a `FamilySwitches`. The default comes first, and may be repeated later."""
    distinct = dict.fromkeys(choices)
    return switch(subject, lambda conversion: False, *distinct, into=into, **traits)


def declared_in(record: type[Any]) -> dict[str, Switch]:
    return {member.name: member.metadata[Switch] for member in fields(record) if member.metadata}


def setting(value: Any) -> str | float | None:
    """A switch's value as a profile file holds it."""
    plain: str | float | None = value.value if isinstance(value, Enum) else value
    return plain
