"""Operations on register words: the one conversion, plus where its operands and results lie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from fpconform.families.amd.chips import Feature
from fpconform.families.amd.profiles import BASE_CHIP_PROFILES
from fpconform.families.amd.scale_select import WAVE, scale_sources
from fpconform.harness.answers import Expected, reshape
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case, Operation
from fpconform.model.formats import Format
from fpconform.model.layout import WORD_BITS, Column, Layout, unpack, words
from fpconform.model.profiles.profile import Profile

_SEED_FEEDBACK = 197


class Selector(Enum):
    """What the index chooses."""

    NONE = "none"
    SOURCE = "source"  # The group of elements that is read from one word.
    DESTINATION = "destination"  # The group that is replaced in the word `old`; the rest is kept.
    SCALE = "scale"  # Another lane's scale register, and a byte of it.


@dataclass(frozen=True, kw_only=True)
class Packed(Operation):
    group: int
    """The elements that one row converts."""

    selector: Selector

    features: Mapping[Format, Feature] = field(hash=False)
    """What a chip needs, by the source or target format that decides it."""

    interleaved_sources: tuple[Format, ...] = ()
    """From these, `x` is two halves a and b, and the results are a[0], b[0], a[1], b[1]..."""

    def indices(self, source: Format, target: Format) -> range:
        match self.selector:
            case Selector.NONE:
                return range(0)
            case Selector.SCALE:
                return range(len(scale_sources(source)))
        return range(WORD_BITS // min(source.bits, target.bits) // self.group)

    def feature(self, case: Case) -> Feature:
        return self.features.get(case.source) or self.features[case.target]

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        # saturate-fp8-truncf does not touch these operations, so beside its chip it adds nothing.
        chips = [profile for profile in preferred if profile.chip]
        unclamped = [profile for profile in chips if not profile.policy.clamp_truncf]
        return unclamped or chips or BASE_CHIP_PROFILES

    def obstacle(self, case: Case) -> str | None:
        feature, chip = self.feature(case), case.profile.chip
        if chip:
            return chip.obstacle(self.name, feature, (case.source, case.target))
        names = [
            each.name for each in BASE_CHIP_PROFILES if each.chip and feature in each.chip.features
        ]
        return (
            f"{self.name} needs the profile of a chip with the feature {feature.value} "
            f"({', '.join(names)}), not {case.profile.name}"
        )

    def source_elements(self, case: Case) -> int:
        """The elements in a row of `x`."""
        return WORD_BITS // case.source.bits if self.selector is Selector.SOURCE else self.group

    def source_order(self, case: Case) -> Bits:
        """The element of `x` that each converted element comes from."""
        order = np.arange(self.group)
        if case.source in self.interleaved_sources:
            return order.reshape(2, -1).T.ravel()
        return order + case.index * self.group * (self.selector is Selector.SOURCE)

    def written(self, case: Case) -> slice:
        """The results that are converted and not kept."""
        first = case.index * self.group * (self.selector is Selector.DESTINATION)
        return slice(first, first + self.group)

    def layout(self, case: Case) -> Layout:
        keeps = self.selector is Selector.DESTINATION
        present = {
            "scale": case.conversion.is_scaled,
            "seed": case.conversion.is_stochastic,
            "old": keeps,
        }
        operands = {"x": words(case.source.bits, self.source_elements(case))}
        operands |= {name: Column(WORD_BITS) for name in present if present[name]}
        return Layout(
            operands,
            case.target,
            elements=WORD_BITS // case.target.bits if keeps else self.group,
            packed_bits=case.target.bits,
            wave=WAVE if self.selector is Selector.SCALE else 1,
        )

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        inputs = self._converted_operands(case, operands)
        flat = case.conversion(**{name: values.ravel() for name, values in inputs.items()})
        converted = reshape(flat, inputs["x"].shape)
        if self.selector is not Selector.DESTINATION:
            return converted
        old = unpack(operands["old"], case.target.bits, case.layout.elements)
        answer = Expected(old, np.zeros_like(old), np.zeros_like(old))
        for name, values in vars(converted).items():
            getattr(answer, name)[:, self.written(case)] = values
        return answer

    def element_operands(self, case: Case, operands: Operands) -> Operands:
        # A kept element is shown with the input that would overwrite it.
        copies = (1, case.layout.elements // self.group)
        inputs = self._converted_operands(case, operands)
        return {name: np.tile(values, copies) for name, values in inputs.items()}

    def _converted_operands(self, case: Case, operands: Operands) -> dict[str, Bits]:
        """Each as (rows, group)."""
        elements = unpack(operands["x"], case.source.bits, self.source_elements(case))
        inputs = {"x": elements[:, self.source_order(case)]}
        if "scale" in operands:
            scale = operands["scale"]
            if self.selector is Selector.SCALE:
                lanes, positions = scale_sources(case.source)[case.index].lanes_and_bytes()
                scale = unpack(scale, 8, 4).reshape(-1, WAVE, 4)[:, lanes, positions].ravel()
            inputs["scale"] = np.repeat(scale[:, None], self.group, axis=1)
        if "seed" in operands:
            seeds = [operands["seed"]]
            while len(seeds) < self.group:  # Each element's seed is the last one's, stepped.
                seeds.append(seeds[-1] << 1 ^ (seeds[-1] >> 31) * _SEED_FEEDBACK)
            inputs["seed"] = np.stack(seeds, axis=1)
        return inputs
