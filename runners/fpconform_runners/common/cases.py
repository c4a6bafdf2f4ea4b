"""The case that a runner works from, and the checks with which it declines one."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, fields
from typing import Self

CASTS = ("extf", "truncf", "convert")
INTEGER_CASTS = ("sitofp", "uitofp", "fptosi", "fptoui")
FP8_DOTS = ("fp8.dot.tensor", "fp8.dot.row", "fp8.dot.block")
DOTS = ("dot", "mx.dot", "nvfp4.dot", *FP8_DOTS)


@dataclass(frozen=True)
class Case:
    """The attributes of fpconform's case, as a key for caches.

    fpconform's own case compares by its names alone, but two profiles of one name may differ in
    their `settings`. A reproducer caches nothing that depends on those, so it takes either kind.
    """

    id: str
    op: str
    src: str
    dst: str
    profile: str
    rounding: str
    scale_format: str
    index: int
    saturates: bool
    settings: Mapping[str, str | int | None] = field(hash=False)
    src2: str = ""

    @classmethod
    def of(cls, given: object) -> Self:
        return cls(*(getattr(given, attribute.name) for attribute in fields(cls)))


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


def arithmetic_names(
    library: str,
    case: Case,
    types: Mapping[str, str],
    functions: Mapping[str, str],
    comparisons: Mapping[int, str],
) -> dict[str, str]:
    """The `name` of a library's elementwise function, and its operands' type as `source`.

    `functions` has the names by operation, and `comparisons` by the index of cmpf.
    """
    name = comparisons.get(case.index) if case.op == "cmpf" else functions[case.op]
    if not name:
        raise NotImplementedError(f"{library} has no function for the predicate")
    if case.src not in types:
        raise NotImplementedError(f"{library} has no {case.src}")
    if case.dst not in (case.src, "i8"):
        raise NotImplementedError(f"{library}'s results have the operands' format")
    require_rounding(library, case, ["nearest_even"])
    return {"name": name, "source": types[case.src]}


def require_rounding(library: str, case: Case, roundings: Container[str]) -> None:
    if case.rounding not in roundings:
        raise NotImplementedError(f"{library} does not round {case.rounding} into {case.dst}")
