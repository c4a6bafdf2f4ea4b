"""A case as a call of LLVM IR's `llvm.convert.to.arbitrary.fp` or `.from.`."""

from dataclasses import dataclass, replace

from fpconform.model.cases import Case
from fpconform.model.elementwise import EXTF, TRUNCF
from fpconform.model.formats import BF16, F16, F32, F64, NARROW, Format
from fpconform.model.rounding import Rounding

_TYPES = {F16: "half", BF16: "bfloat", F32: "float", F64: "double"}
_ROUNDINGS = {
    Rounding.NEAREST_EVEN: "tonearest",
    Rounding.NEAREST_AWAY: "tonearestaway",
    Rounding.TOWARD_ZERO: "towardzero",
    Rounding.UPWARD: "upward",
    Rounding.DOWNWARD: "downward",
}


def lacks_intrinsic(case: Case) -> str | None:
    """Why no intrinsic does the case, if none does."""
    if case.operation not in (EXTF, TRUNCF):
        return f"LLVM IR has no intrinsic for {case.operation.name}"
    if case.narrow_side not in NARROW:
        return f"LLVM IR has no name for {case.narrow_side.name}"
    if case.rounding not in ([Rounding.NEAREST_EVEN] if case.conversion.widens else _ROUNDINGS):
        return f"the intrinsic has no {case.rounding.value} rounding"
    return None


@dataclass(frozen=True)
class Call:
    """For a case that has an intrinsic. templates/llvm/convert.j2 prints it."""

    case: Case
    saturates: bool

    lanes: int = 0
    """0 for a scalar."""

    def value_type(self, kind: Format) -> str:
        """LLVM IR holds a narrow format in an integer."""
        return self._shaped(_TYPES.get(kind, f"i{kind.bits}"))

    def bits_type(self, bits: int) -> str:
        return self._shaped(f"i{bits}")

    @property
    def function(self) -> str:
        prefix = f"v{self.lanes}" if self.lanes else ""
        suffixes = [
            prefix + (f"i{kind.bits}" if kind.is_narrow else kind.name)
            for kind in (self.case.target, self.case.source)
        ]
        direction = "from" if self.case.conversion.widens else "to"
        return ".".join([f"llvm.convert.{direction}.arbitrary.fp", *suffixes])

    @property
    def settings(self) -> str:
        """The arguments after the value."""
        case = self.case
        if case.conversion.widens:
            return f'metadata !"Float{case.source.name[1:]}"'
        names = (f"Float{case.target.name[1:]}", f"round.{_ROUNDINGS[case.rounding]}")
        strings = ", ".join(f'metadata !"{name}"' for name in names)
        return f"{strings}, i1 {str(self.saturates).lower()}"

    @property
    def widening(self) -> "Call":
        """The way back from a narrowing."""
        case = self.case
        back = replace(case, operation=EXTF, source=case.target, target=case.source)
        return replace(self, case=replace(back, rounding=Rounding.NEAREST_EVEN))

    def _shaped(self, element: str) -> str:
        return f"<{self.lanes} x {element}>" if self.lanes else element
