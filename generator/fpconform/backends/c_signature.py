"""The C types of a scalar function that does one case."""

from itertools import product
from typing import NamedTuple, Self

from fpconform.model.cases import Case
from fpconform.model.formats import F32, F64, Format, Meaning

_UNSIGNED = {
    "unsigned char": 8,
    "unsigned short": 16,
    "unsigned": 32,
    "unsigned long": 32,
    "unsigned long long": 64,
}
_SIGNED = {8: "signed char", 16: "short", 32: "int"}


class CType(NamedTuple):
    name: str

    also: tuple[str, ...]
    """Every type that a function may declare in its place."""

    is_signed: bool = False
    """Whether the type holds a signed integer, which a function may return with its sign."""

    @classmethod
    def of(cls, kind: Format | None, bits: int, *, is_result: bool = False) -> Self:
        if kind in (F32, F64):
            name = "float" if kind == F32 else "double"
            return cls(name, (name,))
        stored = max(bits, 8)
        types = [name for name, width in _UNSIGNED.items() if width >= stored]
        is_signed = kind is not None and kind.meaning is Meaning.SIGNED
        if is_signed:
            types.append(_SIGNED[stored])
        # As an operand, an int would hold a negative number's raw bits, and not its value.
        if stored < 32 and (is_result or not is_signed):
            types.append("int")
        return cls(f"uint{stored}_t", tuple(types), is_signed)


class Signature(NamedTuple):
    operands: tuple[tuple[str, CType], ...]
    result: CType

    @classmethod
    def of(cls, case: Case) -> Self:
        layout = case.layout
        is_plain = not any(
            column.row_shape for column in (*layout.operands.values(), layout.output)
        )
        if layout.matrices or layout.packed_bits or layout.wave > 1 or not is_plain:
            raise NotImplementedError(f"a scalar function cannot do {case.operation.name}")
        operands = tuple(
            (name, CType.of(case.format_of(name), column.bits))
            for name, column in layout.operands.items()
        )
        result = layout.result_format
        return cls(operands, CType.of(result, result.bits, is_result=True))

    @property
    def pointer_types(self) -> list[str]:
        """Every type that a pointer to the function may have."""
        choices = product(self.result.also, *(kind.also for _, kind in self.operands))
        return [f"{result} (*)({', '.join(parameters)})" for result, *parameters in choices]

    def declaration(self, function: str) -> str:
        parameters = ", ".join(f"{kind.name} {name}" for name, kind in self.operands)
        return f"{self.result.name} {function}({parameters})"
