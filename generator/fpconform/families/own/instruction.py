"""A packed instruction: the one conversion, plus where its operands and results lie."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.words import WORD_BITS, unpack
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.converter import Converter
from fpconform.model.formats import Format
from fpconform.model.layout import Column, Layout, words
from fpconform.model.policy.choices import FloatScale
from fpconform.model.registers import (
    convert_elements,
    old_elements,
    unpack_codes,
    written_into,
)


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


class Groups(NamedTuple):
    """A number for each operand that the index can select within. The first changes fastest."""

    source: int = 1
    scale: int = 1
    destination: int = 1


@dataclass(frozen=True, kw_only=True)
class Instruction(Converter):
    count: int
    """The elements that one row converts: a group."""

    source_width: int | None
    target_width: int | None
    """The room that an element takes. None: the bits of its format."""

    groups: Groups
    scale: Scale
    unselected: Unselected
    reverse: bool
    relu: bool

    def accepts(self, source: Format, target: Format) -> bool:
        return source != target and super().accepts(source, target)

    def indices(self, source: Format, target: Format) -> range:
        count = math.prod(self.groups)
        return range(count if count > 1 else 0)

    def selected(self, case: Case) -> Groups:
        return Groups(*map(int, np.unravel_index(case.index, self.groups, order="F")))

    def widths(self, case: Case) -> tuple[int, int]:
        return self.source_width or case.source.bits, self.target_width or case.target.bits

    @property
    def keeps_old(self) -> bool:
        return self.groups.destination > 1 and self.unselected is Unselected.KEPT

    def conversion(self, case: Case) -> Conversion:
        conversion = replace(super().conversion(case), relu=self.relu)
        if self.scale is not Scale.F32_EXPONENT:
            return conversion
        policy = replace(conversion.policy, float_scale=FloatScale.EXPONENT_FIELD)
        return replace(conversion, policy=policy)

    def layout(self, case: Case) -> Layout:
        source_width, target_width = self.widths(case)
        results = range(self.groups.destination * self.count)
        operands = {"x": words(source_width, self.groups.source * self.count)}
        if self.scale is not Scale.NONE:
            operands["scale"] = words(case.scale_format.bits, self.groups.scale)
        if case.conversion.is_stochastic:
            operands["seed"] = Column(WORD_BITS)
        if self.keeps_old:
            operands["old"] = words(target_width, len(results))
        written = self.selected(case).destination
        kept = tuple(each for each in results if each // self.count != written)
        return Layout(operands, case.target, len(results), target_width, kept=kept)

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        if self.keeps_old:
            rest = old_elements(case, operands)
        else:
            rest = np.zeros((len(operands["x"]), case.layout.elements), case.target.dtype)
        results = convert_elements(case, self._converted_operands(case, operands))
        return written_into(rest, ~case.layout.kept_mask, results)

    def element_operands(self, case: Case, operands: Operands) -> Operands:
        # A kept element is shown with the input that would overwrite it.
        inputs = self._converted_operands(case, operands)
        return {name: np.tile(values, self.groups.destination) for name, values in inputs.items()}

    def _converted_operands(self, case: Case, operands: Operands) -> dict[str, Bits]:
        """The operands of each element of the selected group, as (rows, elements)."""
        selected, count = self.selected(case), self.groups.source * self.count
        codes = unpack_codes(operands["x"], self.widths(case)[0], count, case.source)
        x = codes[:, selected.source * self.count :][:, : self.count]
        shared = {name: operands[name] for name in ("scale", "seed") if name in operands}
        if "scale" in shared:
            scales = unpack(shared["scale"], case.scale_format.bits, self.groups.scale)
            shared["scale"] = scales[:, selected.scale]
        inputs = {name: np.tile(each[:, None], self.count) for name, each in shared.items()}
        return {"x": x[:, ::-1] if self.reverse else x, **inputs}


def instruction_of(case: Case) -> Instruction:
    """The operation of a case that is known to be of this family."""
    assert isinstance(case.operation, Instruction)
    return case.operation
