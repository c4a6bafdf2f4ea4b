"""Instructions on registers: the one conversion, plus where its elements lie."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from fpconform.harness.answers import Expected, Match, reshape
from fpconform.harness.arrays import Bits, Mask, Operands
from fpconform.harness.words import unpack
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.converter import Converter
from fpconform.model.flags import FlagsOf
from fpconform.model.formats import FLAGS, Format
from fpconform.model.layout import Column, Layout, words
from fpconform.model.profiles.profile import Profile

KEPT, ZEROED = -1, -2


def unpack_codes(packed: Bits, width: int, count: int, kind: Format) -> Bits:
    """Words to (rows, count) codes that take `width` bits each. Spare bits are dropped."""
    codes: Bits = unpack(packed, width, count) & (1 << kind.bits) - 1
    return codes.astype(kind.dtype, copy=False)


def old_elements(case: Case, operands: Operands) -> Bits:
    """The destination before the instruction, in the results' shape."""
    layout = case.layout
    return unpack_codes(operands["old"], layout.packed_bits, layout.elements, case.target)


def convert_elements(case: Case, inputs: Operands) -> Expected:
    """The case's conversion of each element, for operands of one shape."""
    flat = case.conversion(**{name: values.ravel() for name, values in inputs.items()})
    return reshape(flat, inputs["x"].shape)


def exactly(bits: Bits) -> Expected:
    return Expected(bits, np.full(bits.shape, Match.EXACT, np.uint8), np.zeros_like(bits))


def written_into(register: Bits, places: slice | Mask, results: Expected) -> Expected:
    """The answers of an instruction that writes only these places in each row of a register."""
    answer = exactly(register.copy())
    answer.bits[:, places] = results.bits
    answer.match[:, places] = results.match
    answer.other[:, places] = results.other
    return answer


@dataclass(frozen=True)
class Placement:
    inputs: int
    """The elements in a row of `x`."""

    reads: tuple[int, ...]
    """For each element of the destination, the one of `x` that it is made from, KEPT or ZEROED."""

    @property
    def read(self) -> list[int]:
        return [each for each in self.reads if each >= 0]

    @property
    def unconverted(self) -> tuple[int, ...]:
        return tuple(place for place, each in enumerate(self.reads) if each < 0)


@dataclass(frozen=True, kw_only=True)
class VectorOperation(Converter):
    """A processor's instruction, whose elements lie as a `Placement` says."""

    profiles: ClassVar[tuple[Profile, ...]]
    """Those of the processor that has it."""

    controls: ClassVar[Mapping[str, Column]] = {}
    """The control registers among its operands."""

    by_default: bool = False

    gives_flags: bool = False
    """Whether a row's result is the flags that all its elements raise, and not the destination."""

    @abstractmethod
    def placement(self, case: Case) -> Placement: ...

    def scales(self, case: Case, operands: Operands) -> Bits | None:
        """Each row's scale, in the case's scale format."""
        return None

    def flags(self) -> Self:
        summary = f"the exception flags of {self.name}"
        return replace(self, name=f"{self.name}.flags", summary=summary, gives_flags=True)

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        return [each for each in preferred if self._runs_under(each)] or self.profiles

    def unsupported_reason(self, case: Case) -> str | None:
        if self._runs_under(case.profile):
            return None
        names = ", ".join(each.name for each in self.profiles)
        return f"{self.name} needs one of the profiles {names}, not {case.profile.name}"

    def conversion(self, case: Case) -> Conversion:
        plain = super().conversion(case)
        return FlagsOf.conversion(plain) if self.gives_flags else plain

    def layout(self, case: Case) -> Layout:
        placement, width = self.placement(case), case.target.bits
        operands = {"x": words(case.source.bits, placement.inputs), **self.controls}
        if self.gives_flags:
            return Layout(operands, FLAGS)
        elements = len(placement.reads)
        if placement.unconverted:
            operands["old"] = words(width, elements)
        return Layout(operands, case.target, elements, width, kept=placement.unconverted)

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        placement = self.placement(case)
        answer = convert_elements(case, self._elements(case, operands))
        reads = np.array(placement.reads)
        answer.bits[:, reads < 0], answer.match[:, reads < 0] = 0, Match.EXACT
        if self.gives_flags:
            return _accumulated(answer)
        if KEPT in placement.reads:
            answer.bits[:, reads == KEPT] = old_elements(case, operands)[:, reads == KEPT]
        return answer

    def element_operands(self, case: Case, operands: Operands) -> Operands:
        inputs = self._elements(case, operands)
        if not self.gives_flags:
            return inputs
        # Zero raises nothing, so a row's flags are shown with its first other input.
        first = (inputs["x"] != 0).argmax(axis=1)
        return {name: values[np.arange(len(first)), first] for name, values in inputs.items()}

    def _runs_under(self, profile: Profile) -> bool:
        return profile.chip == self.profiles[0].chip

    def _elements(self, case: Case, operands: Operands) -> dict[str, Bits]:
        """The operands of each element of the destination. One that is not converted has 0."""
        placement = self.placement(case)
        reads = np.array(placement.reads)
        x = unpack(operands["x"], case.source.bits, placement.inputs)[:, reads] * (reads >= 0)
        scales = self.scales(case, operands)
        if scales is None:
            return {"x": x}
        return {"x": x, "scale": np.repeat(scales[:, None], len(reads), axis=1)}


def _accumulated(flags: Expected) -> Expected:
    unspecified = (flags.match == Match.UNSPECIFIED.value).any(axis=1)
    bits = np.bitwise_or.reduce(flags.bits, axis=1) * ~unspecified
    return Expected(bits, unspecified * np.uint8(Match.UNSPECIFIED), np.zeros_like(bits))
