"""A case as operations of the arith dialect. templates/mlir/kernel.mlir.j2 prints them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from fpconform.model.cases import Case
from fpconform.model.elementwise import ELEMENTWISE, INTEGER_CASTS
from fpconform.model.formats import F32, FLAGS, FORMATS, Format
from fpconform.model.rounding import Rounding

ROUNDING_ATTRIBUTES = {
    Rounding.NEAREST_EVEN: "",
    Rounding.NEAREST_AWAY: "to_nearest_away",
    Rounding.TOWARD_ZERO: "toward_zero",
    Rounding.UPWARD: "upward",
    Rounding.DOWNWARD: "downward",
}


class ArithOp(NamedTuple):
    op: str
    source: Format
    target: Format
    rounding: str = ""
    predicate: str = ""

    is_cast: bool = True
    """Whether the operation is written with its result's type."""

    name: str = "wide"
    """The name of its result, if another step follows."""


@dataclass(frozen=True)
class Kernel:
    source: Format
    target: Format
    scale: Format | None
    steps: tuple[ArithOp, ...]

    others: tuple[str, ...] = ()
    """The first step's operands after `x`, in the same format."""

    @property
    def operands(self) -> dict[str, Format]:
        elements = dict.fromkeys(("x", *self.others), self.source)
        return {**elements, **({"scale": self.scale} if self.scale else {})}

    def in_one_step(self, op: str) -> "Kernel":
        return replace(self, steps=(self.steps[-1]._replace(op=op, source=self.source),))

    @property
    def widening(self) -> "Kernel":
        """The way back from a narrowing."""
        step = ArithOp(self.steps[-1].op.replace("truncf", "extf"), self.target, self.source)
        return Kernel(self.target, self.source, self.scale, (step,))


class Example(NamedTuple):
    why: str

    operands: tuple[int, ...]
    """The operands' codes, in the layout's order."""


class Arith(NamedTuple):
    """The part of a family that expresses its cases in the arith dialect."""

    inexpressible: Callable[[Case], str | None]
    """Why the dialect cannot express a case, if it cannot. No kernel is then built."""

    build: Callable[[Case], Kernel]

    routes: tuple[str, ...] = ()
    """The routes of cases that are no casts. A cast takes every route that its formats fit."""

    examples: Callable[[Case], Iterable[Example]] | None = None
    """The rows of an upstream test, if its cases are no casts."""


def is_cast(case: Case) -> bool:
    return case.operation in (*ELEMENTWISE, *INTEGER_CASTS)


def operand_formats(case: Case) -> dict[str, Format]:
    """The formats of a kernel's operands. A seed has none."""
    return {name: kind for name in case.layout.operands if (kind := case.format_of(name))}


def _has_integer(case: Case) -> bool:
    return not (case.source.is_float and case.target.is_float)


def _op(case: Case) -> str:
    """The operation that makes the result."""
    if _has_integer(case):
        return f"arith.{case.operation.name}"
    stem = "extf" if case.source.bits < case.target.bits else "truncf"
    return f"arith.scaling_{stem}" if case.conversion.is_scaled else f"arith.{stem}"


def missing_type(formats: Iterable[Format]) -> str | None:
    """Why MLIR cannot hold one of the formats, if it cannot.

    No probe can tell, since a user's format may have the name of some other type of MLIR's.
    """
    for kind in formats:
        if kind.is_float and kind.name not in FORMATS:
            return f"MLIR has no type for {kind.name}"
    return None


def missing_feature(case: Case) -> str | None:
    """What MLIR lacks for the case, whatever its operation."""
    if case.layout.result_format == FLAGS:
        return "the arith dialect has no exception flags"
    return missing_type((case.source, case.target))


def missing_rounding(case: Case, op: str, *, takes_mode: bool) -> str | None:
    if case.rounding not in ROUNDING_ATTRIBUTES:
        return f"the arith dialect has no {case.rounding.value} rounding"
    if ROUNDING_ATTRIBUTES[case.rounding] and not takes_mode:
        return f"{op} takes no rounding mode"
    return None


def _inexpressible(case: Case) -> str | None:
    if reason := missing_feature(case):
        return reason
    if _has_integer(case):
        is_own = case.rounding is case.operation.roundings[0]
        return None if is_own else f"{_op(case)} takes no rounding mode"
    return missing_rounding(case, _op(case), takes_mode=case.source.bits >= case.target.bits)


def _build(case: Case) -> Kernel:
    source, target = case.source, case.target
    if _has_integer(case):
        return Kernel(source, target, None, (ArithOp(_op(case), source, target),))
    last = ArithOp(_op(case), source, target, ROUNDING_ATTRIBUTES[case.rounding])
    steps: tuple[ArithOp, ...] = (last,)
    if source.bits == target.bits:
        # No operation keeps the width. f32 holds every narrow value, so this rounds only once.
        steps = (ArithOp("arith.extf", source, F32), last._replace(source=F32))
    return Kernel(source, target, case.scale_format if case.conversion.is_scaled else None, steps)


ARITH_CASTS = Arith(_inexpressible, _build)
