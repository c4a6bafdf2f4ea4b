"""Instructions on registers: the conversion of one element, plus where the elements lie."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from fpconform.harness.answers import Expected, Match, reshape
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.words import unpack
from fpconform.model.cases import Case
from fpconform.model.converter import Converter
from fpconform.model.flags import of_whole_rows
from fpconform.model.formats import FLAGS, Format
from fpconform.model.layout import Column, Layout, words
from fpconform.model.profiles.profile import Profile

# In `Placement.reads`: the destination's element keeps its old value, or becomes zero.
KEPT, ZEROED = -1, -2


@dataclass(frozen=True)
class Placement:
    inputs: int
    """The elements in a row of `x`."""

    reads: tuple[int, ...]
    """For each element of the destination, the one of `x` that it is made from, KEPT or ZEROED."""

    has_old: bool = False
    """Whether the destination is an operand, `old`. It must be if an element is KEPT."""

    @property
    def read(self) -> list[int]:
        """The elements of `x` that are converted, in the order of their results."""
        return [element for element in self.reads if element >= 0]

    @property
    def written(self) -> list[int]:
        """The elements of the destination that get those results."""
        return [place for place, element in enumerate(self.reads) if element >= 0]

    @property
    def unconverted(self) -> tuple[int, ...]:
        return tuple(place for place, element in enumerate(self.reads) if element < 0)


class Groups(NamedTuple):
    """A number for each operand in which an index selects a group. The first changes fastest."""

    source: int = 1
    scale: int = 1
    destination: int = 1

    @property
    def indices(self) -> range:
        """Empty if there is nothing to select."""
        count = math.prod(self)
        return range(count if count > 1 else 0)

    def selected(self, index: int) -> "Groups":
        rest, source = divmod(index, self.source)
        destination, scale = divmod(rest, self.scale)
        return Groups(source, scale, destination)

    def placement(self, index: int, order: Sequence[int], rest: int = KEPT) -> Placement:
        """The selected source group is read in `order`. Other destination groups get `rest`."""
        selected, size = self.selected(index), len(order)
        reads = [rest] * (self.destination * size)
        first = selected.destination * size
        reads[first : first + size] = [selected.source * size + element for element in order]
        return Placement(self.source * size, tuple(reads), has_old=KEPT in reads)


@dataclass(frozen=True, kw_only=True)
class RegisterOperation(Converter):
    """An instruction whose elements lie in words, as a `Placement` says."""

    @classmethod
    def of(cls, case: Case) -> Self:
        """The operation of a case that is known to have one of this class."""
        assert isinstance(case.operation, cls)
        return case.operation

    @abstractmethod
    def placement(self, case: Case) -> Placement: ...

    def widths(self, case: Case) -> tuple[int, int]:
        """The bits that an element takes in `x`, and in the destination."""
        return case.source.bits, case.target.bits

    def controls(self, case: Case) -> Mapping[str, Column]:
        """The operands that hold its scales and seeds."""
        return {}

    def read_controls(self, case: Case, operands: Operands) -> Operands:
        """Any `scale` and `seed`, with one column, or with one for each converted element."""
        return {}

    def layout(self, case: Case) -> Layout:
        placement = self.placement(case)
        source_width, target_width = self.widths(case)
        elements = len(placement.reads)
        operands = {"x": words(source_width, placement.inputs), **self.controls(case)}
        if placement.has_old:
            operands["old"] = words(target_width, elements)
        if self.gives_flags:
            return Layout(operands, FLAGS, ignored_bits=case.conversion.ignored_bits)
        return Layout(operands, case.target, elements, target_width, kept=placement.unconverted)

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        placement = self.placement(case)
        results = convert_elements(case, self.converted_operands(case, operands))
        if self.gives_flags:
            return of_whole_rows(results)
        if not placement.unconverted:
            return results
        answer = exactly(np.zeros((len(results.bits), len(placement.reads)), case.target.dtype))
        if KEPT in placement.reads:
            is_kept = np.equal(placement.reads, KEPT)
            np.copyto(answer.bits, old_elements(case, operands), where=is_kept)
        answer.bits[:, placement.written] = results.bits
        answer.match[:, placement.written] = results.match
        answer.other[:, placement.written] = results.other
        return answer

    def element_operands(self, case: Case, operands: Operands) -> Operands:
        placement = self.placement(case)
        inputs = self.converted_operands(case, operands)
        if self.gives_flags:
            # Zero raises nothing, so a row's flags are shown with its first nonzero input.
            first = (inputs["x"] != 0).argmax(axis=1)
            return {name: values[np.arange(len(first)), first] for name, values in inputs.items()}
        # An unconverted element is shown with the input that a wrapped index would give it.
        shown = np.arange(len(placement.reads)) % len(placement.read)
        shown[placement.written] = np.arange(len(placement.read))
        return {name: values.take(shown, axis=1) for name, values in inputs.items()}

    def converted_operands(self, case: Case, operands: Operands) -> Operands:
        """The `x`, `scale` and `seed` of the converted elements, as (rows, converted)."""
        placement = self.placement(case)
        source_width, _ = self.widths(case)
        codes = _unpack_codes(operands["x"], source_width, placement.inputs, case.source)
        x = codes.take(placement.read, axis=1)
        controls = self.read_controls(case, operands).items()
        return {"x": x, **{name: np.broadcast_to(values, x.shape) for name, values in controls}}


@dataclass(frozen=True, kw_only=True)
class VectorOperation(RegisterOperation):
    """A processor's instruction that raises exception flags, and runs only under its profiles."""

    profiles: ClassVar[tuple[Profile, ...]]
    """The profiles of the processor that has it."""

    by_default: bool = False

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        return list(filter(self._runs_under, preferred)) or self.profiles

    def unsupported_reason(self, case: Case) -> str | None:
        if self._runs_under(case.profile):
            return None
        names = ", ".join(profile.name for profile in self.profiles)
        return f"{self.name} needs one of the profiles {names}, not {case.profile.name}"

    def layout(self, case: Case) -> Layout:
        layout = super().layout(case)
        if not self.gives_flags:
            return layout
        return replace(layout, operands={"x": layout.operands["x"], **self.controls(case)})

    def element_operands(self, case: Case, operands: Operands) -> Operands:
        inputs = super().element_operands(case, operands)
        if not self.gives_flags:
            # No index moves these instructions' results, so an unconverted element has no input.
            inputs["x"][:, self.placement(case).unconverted] = 0
        return inputs

    def _runs_under(self, profile: Profile) -> bool:
        return profile.chip == self.profiles[0].chip


def old_elements(case: Case, operands: Operands) -> Bits:
    """The destination before the instruction, in the results' shape."""
    layout = case.layout
    return _unpack_codes(operands["old"], layout.packed_bits, layout.elements, case.target)


def convert_elements(case: Case, inputs: Operands) -> Expected:
    """The case's conversion of each element, for operands of one shape."""
    flat = case.conversion(**{name: values.ravel() for name, values in inputs.items()})
    return reshape(flat, inputs["x"].shape)


def exactly(bits: Bits) -> Expected:
    return Expected(bits, np.full(bits.shape, Match.EXACT, np.uint8), np.zeros_like(bits))


def _unpack_codes(packed: Bits, width: int, count: int, kind: Format) -> Bits:
    """Words to (rows, count) codes that take `width` bits each. Spare bits are dropped."""
    codes: Bits = unpack(packed, width, count) & ((1 << kind.bits) - 1)
    return codes.astype(kind.dtype, copy=False)
