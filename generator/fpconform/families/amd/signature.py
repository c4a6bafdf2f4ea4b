"""An amdgpu.* case as a call of LLVM's intrinsic, which clang's builtin and ROCDL mirror."""

from collections.abc import Mapping
from typing import NamedTuple

from fpconform.families.amd.instruction import InstructionNames
from fpconform.families.amd.packed import Packed, Selector
from fpconform.families.amd.value_types import WORD, ValueType
from fpconform.model.cases import Case
from fpconform.model.formats import F32

_INDEXED_OPERAND = {Selector.SOURCE: "x", Selector.DESTINATION: "old", Selector.SCALE: "scale"}


class Immediate(NamedTuple):
    value: int
    is_flag: bool

    operand: str
    """The operand of which the immediate selects a part."""

    def __str__(self) -> str:
        return str(bool(self.value)).lower() if self.is_flag else str(self.value)

    @property
    def type(self) -> ValueType:
        return ValueType("i1") if self.is_flag else WORD


class Signature(NamedTuple):
    names: InstructionNames

    operands: dict[str, ValueType]
    """The operands in the call's order. The halves of `x` are `a` and `b`."""

    immediates: tuple[Immediate, ...]
    """The constant arguments, which follow the operands."""

    result: ValueType

    @property
    def sources(self) -> list[str]:
        """The instruction's source operands, in order. `old` is its destination."""
        return [name for name in self.operands if name != "old"]

    def rocdl(self, values: Mapping[str, str]) -> str:
        """The text of the ROCDL operation on `values`, without its types."""
        indexed = dict(values)
        for immediate in self.immediates:
            indexed[immediate.operand] += f"[{immediate}]"
        text = f"{self.names.rocdl} {', '.join(indexed[name] for name in self.sources)}"
        return f"{text} -> {indexed['old']}" if "old" in self.operands else text


def source_type(case: Case) -> ValueType:
    return ValueType(case.source.name, Packed.of(case).placement(case).inputs)


def result_type(case: Case) -> ValueType:
    return ValueType(case.target.name, case.layout.elements)


def signature(case: Case) -> Signature:
    operation = Packed.of(case)
    instruction, source = operation.instruction(case), source_type(case)
    half = source._replace(lanes=source.lanes // 2)
    types = {
        "x": source.in_llvm,
        "a": half,
        "b": half,
        "scale": ValueType("f32") if case.scale_format == F32 else WORD,
        "seed": WORD,
        "old": instruction.old_type or result_type(case).in_llvm,
    }
    names = instruction.roles.replace("x x", "a b").split()
    return Signature(
        instruction.names(case.source, case.target),
        {name: types[name] for name in names if name in types},
        _immediates(case),
        types["old"],
    )


def _immediates(case: Case) -> tuple[Immediate, ...]:
    operation = Packed.of(case)
    if operation.selector is Selector.BOTH:
        byte, _, half = operation.selected(case)
        return Immediate(byte, False, "x"), Immediate(half, True, "old")
    if not case.has_index:
        return ()
    is_flag = len(operation.indices(case.source, case.target)) == 2
    return (Immediate(case.index, is_flag, _INDEXED_OPERAND[operation.selector]),)
