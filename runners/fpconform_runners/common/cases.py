"""The case that a runner works from, and the checks with which it declines one."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import fpconform

CASTS = ("extf", "truncf", "convert")
INTEGER_CASTS = ("sitofp", "uitofp", "fptosi", "fptoui")
DOTS = ("dot", "mx.dot", "nvfp4.dot")

Settings = Mapping[str, str | int | None]

_NAMES = ("id", "op", "src", "dst", "profile", "rounding", "scale_format", "index")


@dataclass(frozen=True)
class Case:
    """A key for caches: two profiles of one name differ in `settings`, and so do their cases."""

    id: str
    op: str
    src: str
    dst: str
    profile: str
    rounding: str
    scale_format: str
    index: int
    saturates: bool
    settings: Settings = field(hash=False)
    src2: str = ""


def full_case(given: Any) -> Case:
    """The case that a backend was given, with its switches.

    Suites and reproducers written by fpconform 0.1.0 pass only the eight names.
    """
    names = {name: getattr(given, name) for name in _NAMES}
    if hasattr(given, "settings"):
        saturates, settings = given.saturates, given.settings
    else:
        saturates, settings = _find_switches(given.op, given.src, given.dst, given.profile)
    return Case(**names, saturates=saturates, settings=settings, src2=getattr(given, "src2", ""))


@cache
def _find_switches(op: str, src: str, dst: str, profile: str) -> tuple[bool, Settings]:
    # A user's profile cannot be found by its name. The runners of 0.1.0 went by its ending.
    assumed = "ocp-sat" if profile.endswith("-sat") else "ocp"
    for name in (profile, assumed):
        try:
            case, _, _ = next(
                fpconform.tables(suite="edges", op=op, src=src, dst=dst, profile=name)
            )
        except fpconform.InputError:
            continue
        return case.saturates, case.settings
    return False, {}  # A user's format, which every runner declines.


def require_cast(
    library: str, case: Case, formats: Container[str], casts: Container[str] = CASTS
) -> None:
    """Decline anything but a cast between two of `formats`."""
    if case.op not in casts:
        raise NotImplementedError(f"{library} has no cast for {case.op}")
    for name in (case.src, case.dst):
        if name not in formats:
            raise NotImplementedError(f"{library} has no {name}")


def cast_types(library: str, case: Case, types: Mapping[str, str]) -> dict[str, str]:
    """The `source` and `target` of an `astype`, which rounds to nearest but truncates to integers.

    `types` has the library's names for the floats. Those of integers are numpy's.
    """
    if case.op in INTEGER_CASTS:
        prefix = "uint" if "ui" in case.op else "int"
        types = {**types, **{f"i{bits}": f"{prefix}{bits}" for bits in (8, 16, 32)}}
    require_cast(library, case, types, (*CASTS, *INTEGER_CASTS))
    own_rounding = "toward_zero" if case.op.startswith("fpto") else "nearest_even"
    require_rounding(library, case, [own_rounding])
    return {"source": types[case.src], "target": types[case.dst]}


def dot_types(
    library: str, case: Case, types: Mapping[str, str], results: Container[str]
) -> dict[str, str]:
    """The library's names for the formats of a matrix product's `x` and `y`."""
    for name in (case.src, case.src2):
        if name not in types:
            raise NotImplementedError(f"{library} has no {name}")
    if case.dst not in results:
        raise NotImplementedError(f"the backend has no {case.op} into {case.dst}")
    return {"x_type": types[case.src], "y_type": types[case.src2]}


def require_rounding(library: str, case: Case, roundings: Container[str]) -> None:
    if case.rounding not in roundings:
        raise NotImplementedError(f"{library} does not round {case.rounding} into {case.dst}")
