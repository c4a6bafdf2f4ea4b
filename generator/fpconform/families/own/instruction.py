"""A packed instruction: where its operands and results lie, as its file declares."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Self

from fpconform.harness.arrays import Operands
from fpconform.harness.words import WORD_BITS, unpack
from fpconform.model.cases import Case, Operation
from fpconform.model.conversion import Conversion
from fpconform.model.formats import Format
from fpconform.model.layout import Column, words
from fpconform.model.policy.choices import FloatScale
from fpconform.model.registers import KEPT, ZEROED, Groups, Placement, RegisterOperation

FLAGS_SUFFIX = ".flags"


class Scale(Enum):
    """How the scale is read."""

    NONE = "none"
    E8M0 = "e8m0"  # A byte of a word.
    F32_EXPONENT = "f32_exponent"  # The exponent field as an E8M0 code, whatever the other bits.
    F32 = "f32"  # As the profile's `float_scale` says.


class Unselected(Enum):
    """What the other groups of the destination get."""

    KEPT = "kept"
    ZERO = "zero"


@dataclass(frozen=True, kw_only=True)
class Instruction(RegisterOperation):
    count: int
    """The elements that one row converts: a group."""

    source_width: int | None
    target_width: int | None
    """The bits that an element takes, or None for the bits of its format."""

    groups: Groups
    scale: Scale
    unselected: Unselected
    reverse: bool
    relu: bool

    has_flags: bool
    """Whether the instruction is two operations: one for its results, one for each row's flags."""

    @property
    def declared(self) -> "Instruction":
        """The operation that gives the results."""
        if not self.gives_flags:
            return self
        return replace(self, name=self.name.removesuffix(FLAGS_SUFFIX), gives_flags=False)

    def flags(self) -> Self:
        return replace(self, name=self.name + FLAGS_SUFFIX, gives_flags=True)

    def with_flags(self) -> tuple[Operation, Operation] | None:
        return (self.declared, self.declared.flags()) if self.has_flags else None

    def accepts(self, source: Format, target: Format) -> bool:
        return source != target and super().accepts(source, target)

    def indices(self, source: Format, target: Format) -> range:
        return self.groups.indices

    def placement(self, case: Case) -> Placement:
        order = range(self.count)[::-1] if self.reverse else range(self.count)
        rest = KEPT if self.unselected is Unselected.KEPT else ZEROED
        return self.groups.placement(case.index, order, rest)

    def widths(self, case: Case) -> tuple[int, int]:
        return self.source_width or case.source.bits, self.target_width or case.target.bits

    def conversion(self, case: Case) -> Conversion:
        conversion = replace(super().conversion(case), relu=self.relu)
        if self.scale is not Scale.F32_EXPONENT:
            return conversion
        policy = replace(conversion.policy, float_scale=FloatScale.EXPONENT_FIELD)
        return replace(conversion, policy=policy)

    def controls(self, case: Case) -> Mapping[str, Column]:
        controls = {}
        if self.scale is not Scale.NONE:
            controls["scale"] = words(case.scale_format.bits, self.groups.scale)
        if case.conversion.is_stochastic:
            controls["seed"] = Column(WORD_BITS)
        return controls

    def read_controls(self, case: Case, operands: Operands) -> Operands:
        controls = {}
        if self.scale is not Scale.NONE:
            scales = unpack(operands["scale"], case.scale_format.bits, self.groups.scale)
            controls["scale"] = scales[:, [self.groups.selected(case.index).scale]]
        if case.conversion.is_stochastic:
            controls["seed"] = operands["seed"][:, None]
        return controls
