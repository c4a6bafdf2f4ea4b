"""Operations on register words: the one conversion, plus where its operands and results lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Self

import numpy as np

from fpconform.families.amd.chips import CHIPS, SCALE_FEATURES, Feature, chip_name, gpu_of
from fpconform.families.amd.instruction import Instruction
from fpconform.families.amd.profiles import BASE_CHIP_PROFILES
from fpconform.families.amd.scale_select import WAVE, is_block_of_16, read_scales, scale_sources
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.words import WORD_BITS, unpack
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.converter import Converter
from fpconform.model.formats import F8E8M0FNU, F32, Format
from fpconform.model.layout import Column, Layout, words
from fpconform.model.policy.choices import Outcome, ScaleUse
from fpconform.model.profiles.profile import Profile
from fpconform.model.registers import (
    convert_elements,
    old_elements,
    written_into,
)
from fpconform.model.rounding import Rounding

_SEED_FEEDBACK = 197  # Stepping shifts a seed left, and xors this in if a bit fell off.


class Selector(Enum):
    """What the index chooses."""

    NONE = "none"
    SOURCE = "source"  # The group of elements that is read from one word.
    DESTINATION = "destination"  # The group that is replaced in the word `old`; the rest is kept.
    BOTH = "both"  # The source's group, plus the destination's times the groups of a source.
    SCALE = "scale"  # Another lane's scale register, and a byte of it.

    @property
    def picks_source(self) -> bool:
        return self in (Selector.SOURCE, Selector.BOTH)

    @property
    def picks_destination(self) -> bool:
        return self in (Selector.DESTINATION, Selector.BOTH)


@dataclass(frozen=True, kw_only=True)
class Packed(Converter):
    group: int
    """The elements that one row converts."""

    selector: Selector

    instructions: tuple[Instruction, ...]

    dialect: str = ""
    """Its syntax in the amdgpu dialect. Empty if the dialect lacks it."""

    crosses_seeds: bool = False
    """Whether its inputs have every kind of seed under every scale, and not only under a few."""

    may_ignore_fp16_ovfl: bool = False
    """Whether AMD's software model has it ignore the mode bit. No other source settles that."""

    @classmethod
    def of(
        cls,
        name: str,
        summary: str,
        *instructions: Instruction,
        group: int,
        selector: Selector = Selector.NONE,
        **traits: Any,
    ) -> Self:
        """The operation with the types, the rounding and the scale of these instructions."""
        sources = tuple(dict.fromkeys(each for row in instructions for each in row.sources))
        targets = tuple(dict.fromkeys(each for row in instructions for each in row.targets))
        operands = instructions[0].operands
        scale_use, scale_format = ScaleUse.NONE, F8E8M0FNU
        if "scale" in operands:
            scale_use = ScaleUse.MULTIPLY if sources[0].is_narrow else ScaleUse.DIVIDE
            scale_format = F8E8M0FNU if selector is Selector.SCALE else F32
        return cls(
            name=name,
            summary=summary,
            sources=sources,
            targets=targets,
            roundings=(Rounding.STOCHASTIC if "seed" in operands else Rounding.NEAREST_EVEN,),
            scale_use=scale_use,
            scale_formats=(scale_format,),
            group=group,
            selector=selector,
            instructions=instructions,
            **traits,
        )

    def accepts(self, source: Format, target: Format) -> bool:
        return any(source in row.sources and target in row.targets for row in self.instructions)

    def instruction(self, case: Case) -> Instruction:
        rows = self.instructions
        return next(
            row for row in rows if case.source in row.sources and case.target in row.targets
        )

    def indices(self, source: Format, target: Format) -> range:
        match self.selector:
            case Selector.NONE:
                return range(0)
            case Selector.SCALE:
                return range(len(scale_sources(source)))
            case Selector.BOTH:
                return range(WORD_BITS // source.bits * (WORD_BITS // target.bits))
        return range(WORD_BITS // min(source.bits, target.bits) // self.group)

    def feature(self, case: Case) -> Feature:
        return self.instruction(case).feature or SCALE_FEATURES[case.narrow_side]

    def modifier(self, case: Case) -> str:
        """What selects the case's index in its chip's assembly. Empty if nothing may."""
        modifiers = self.instruction(case).modifiers
        return modifiers[CHIPS[chip_name(case)].encoding][case.index] if modifiers else ""

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        # saturate-fp8-truncf does not touch these operations, so beside its chip it adds nothing.
        chips = [profile for profile in preferred if gpu_of(profile)]
        unclamped = [profile for profile in chips if not profile.policy.clamp_truncf]
        return unclamped or chips or BASE_CHIP_PROFILES

    def unsupported_reason(self, case: Case) -> str | None:
        feature, chip = self.feature(case), gpu_of(case.profile)
        if chip:
            needs_16 = self.selector is Selector.SCALE and is_block_of_16(case.source, case.index)
            if needs_16 and not chip.has_blocks_of_16:
                return f"{chip.title} has no blocks of 16, which scale_sel {case.index} needs"
            return chip.unsupported_reason(self.name, feature, (case.source, case.target))
        names = [each.name for each in CHIPS.values() if feature in each.features]
        return (
            f"{self.name} needs the profile of a chip with the feature {feature.value} "
            f"({', '.join(names)}), not {case.profile.name}"
        )

    def conversion(self, case: Case) -> Conversion:
        conversion = super().conversion(case)
        if self.may_ignore_fp16_ovfl and case.profile.settings.get("fp16_ovfl"):
            policy = replace(conversion.policy, overflow=Outcome.UNSPECIFIED)
            return replace(conversion, policy=policy)
        return conversion

    def groups(self, case: Case) -> tuple[int, int]:
        """The group that is read from `x`, and the one that is written."""
        match self.selector:
            case Selector.SOURCE:
                return case.index, 0
            case Selector.DESTINATION:
                return 0, case.index
            case Selector.BOTH:
                written, read = divmod(case.index, self.source_elements(case))
                return read, written
        return 0, 0

    def source_elements(self, case: Case) -> int:
        """The elements in a row of `x`."""
        return WORD_BITS // case.source.bits if self.selector.picks_source else self.group

    def source_order(self, case: Case) -> Bits:
        """The element of `x` that each converted element comes from."""
        order = np.arange(self.group)
        if self.instruction(case).operands.count("x") == 2:
            return order.reshape(2, -1).T.ravel()
        return order + self.groups(case)[0] * self.group

    def written(self, case: Case) -> slice:
        """The results that are converted and not kept."""
        first = self.groups(case)[1] * self.group
        return slice(first, first + self.group)

    def layout(self, case: Case) -> Layout:
        keeps = self.selector.picks_destination
        operands = {"x": words(case.source.bits, self.source_elements(case))}
        if case.conversion.is_scaled:
            operands["scale"] = Column(WORD_BITS)
        if case.conversion.is_stochastic:
            operands["seed"] = Column(WORD_BITS)
        if keeps:
            operands["old"] = Column(WORD_BITS)
        elements = range(WORD_BITS // case.target.bits if keeps else self.group)
        return Layout(
            operands,
            case.target,
            elements=len(elements),
            packed_bits=case.target.bits,
            wave=WAVE if self.selector is Selector.SCALE else 1,
            kept=tuple(each for each in elements if each not in elements[self.written(case)]),
        )

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        results = convert_elements(case, self._converted_operands(case, operands))
        if not self.selector.picks_destination:
            return results
        return written_into(old_elements(case, operands), self.written(case), results)

    def element_operands(self, case: Case, operands: Operands) -> Operands:
        # A kept element is shown with the input that would overwrite it.
        copies = (1, case.layout.elements // self.group)
        inputs = self._converted_operands(case, operands)
        return {name: np.tile(values, copies) for name, values in inputs.items()}

    def _converted_operands(self, case: Case, operands: Operands) -> dict[str, Bits]:
        """The operands of each converted element, as (rows, group)."""
        elements = unpack(operands["x"], case.source.bits, self.source_elements(case))
        inputs = {"x": elements[:, self.source_order(case)]}
        if "scale" in operands:
            scale = operands["scale"]
            if self.selector is Selector.SCALE:
                lanes, positions = scale_sources(case.source)[case.index].lanes_and_bytes()
                scale = read_scales(scale, lanes, positions)
            inputs["scale"] = np.repeat(scale[:, None], self.group, axis=1)
        if "seed" in operands:
            seeds = [operands["seed"]]
            while len(seeds) < self.group:  # Each element's seed is the last one's, stepped.
                seeds.append(seeds[-1] << 1 ^ (seeds[-1] >> 31) * _SEED_FEEDBACK)
            inputs["seed"] = np.stack(seeds, axis=1)
        return inputs


def packed_operation(case: Case) -> Packed:
    """The operation of a case that is known to be AMD's."""
    assert isinstance(case.operation, Packed)
    return case.operation
