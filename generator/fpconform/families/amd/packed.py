"""AMD's packed operations: which chips have them, and where their operands and results lie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Self

import numpy as np

from fpconform.families.amd.chips import CHIPS, SCALE_FEATURES, Feature, chip_encoding, gpu_of
from fpconform.families.amd.instruction import Instruction
from fpconform.families.amd.profiles import BASE_CHIP_PROFILES
from fpconform.families.amd.scale_select import WAVE, is_block_of_16, read_scales, scale_sources
from fpconform.harness.arrays import Operands
from fpconform.harness.words import WORD_BITS
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.formats import F8E8M0FNU, F32, Format
from fpconform.model.layout import Column, Layout
from fpconform.model.policy.choices import Outcome, ScaleUse
from fpconform.model.profiles.profile import Profile
from fpconform.model.registers import Groups, Placement, RegisterOperation
from fpconform.model.rounding import Rounding

SEED_FEEDBACK = 197  # Stepping shifts a seed left, and xors this in if a bit fell off.


class Selector(Enum):
    """What the index chooses."""

    NONE = "none"
    SOURCE = "source"  # The group of elements that is read from one word.
    DESTINATION = "destination"  # The group that is replaced in the word `old`; the rest is kept.
    BOTH = "both"  # A group of each: index = source + destination * (groups in the source).
    SCALE = "scale"  # Another lane's scale register, and a byte of it.

    @property
    def picks_source(self) -> bool:
        return self in (Selector.SOURCE, Selector.BOTH)

    @property
    def picks_destination(self) -> bool:
        return self in (Selector.DESTINATION, Selector.BOTH)


@dataclass(frozen=True, kw_only=True)
class Packed(RegisterOperation):
    group: int
    """The elements that one row converts."""

    selector: Selector

    instructions: tuple[Instruction, ...]

    dialect: str = ""
    """The operation's syntax in the amdgpu dialect, or empty if the dialect lacks it."""

    crosses_seeds: bool = False
    """Whether the inputs have every kind of seed under every scale, and not only under a few."""

    may_ignore_fp16_ovfl: bool = False
    """Whether it ignores FP16_OVFL in AMD's software model, which no other source confirms."""

    @classmethod
    def from_instructions(
        cls,
        name: str,
        summary: str,
        *instructions: Instruction,
        group: int,
        selector: Selector = Selector.NONE,
        **traits: Any,
    ) -> Self:
        """The operation with the types, the rounding and the scale of these instructions."""
        sources = tuple(dict.fromkeys(kind for form in instructions for kind in form.sources))
        targets = tuple(dict.fromkeys(kind for form in instructions for kind in form.targets))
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
        return any(form.converts(source, target) for form in self.instructions)

    def instruction(self, case: Case) -> Instruction:
        return next(form for form in self.instructions if form.converts(case.source, case.target))

    def groups(self, source: Format, target: Format) -> Groups:
        """How many groups the index chooses among, in each operand."""
        return Groups(
            WORD_BITS // source.bits // self.group if self.selector.picks_source else 1,
            len(scale_sources(source)) if self.selector is Selector.SCALE else 1,
            WORD_BITS // target.bits // self.group if self.selector.picks_destination else 1,
        )

    def indices(self, source: Format, target: Format) -> range:
        return self.groups(source, target).indices

    def selected(self, case: Case) -> Groups:
        return self.groups(case.source, case.target).selected(case.index)

    def feature(self, case: Case) -> Feature:
        return self.instruction(case).feature or SCALE_FEATURES[case.narrow_side]

    def modifier(self, case: Case) -> str:
        """The assembly modifier that selects the case's index, or empty if it takes none."""
        instruction = self.instruction(case)
        modifiers = instruction.gfx9 if chip_encoding(case) == "gfx9" else instruction.gfx12
        return modifiers[case.index] if case.has_index else ""

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        # saturate-fp8-truncf does not touch these operations, so its profiles would repeat cases.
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
        names = [gpu.name for gpu in CHIPS.values() if feature in gpu.features]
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

    def placement(self, case: Case) -> Placement:
        # Where `x` is two operands, their elements are interleaved.
        parts = self.instruction(case).operands.count("x")
        order = np.arange(self.group).reshape(parts, -1).T.ravel().tolist()
        return self.groups(case.source, case.target).placement(case.index, order)

    def layout(self, case: Case) -> Layout:
        layout = super().layout(case)
        return replace(layout, wave=WAVE) if self.selector is Selector.SCALE else layout

    def controls(self, case: Case) -> Mapping[str, Column]:
        operands = self.instruction(case).operands
        return {name: Column(WORD_BITS) for name in ("scale", "seed") if name in operands}

    def read_controls(self, case: Case, operands: Operands) -> Operands:
        controls = {}
        if "scale" in operands:
            scale = operands["scale"]
            if self.selector is Selector.SCALE:
                lanes, positions = scale_sources(case.source)[case.index].lanes_and_bytes()
                scale = read_scales(scale, lanes, positions)
            controls["scale"] = scale[:, None]
        if "seed" in operands:
            seeds = [operands["seed"]]
            while len(seeds) < self.group:  # Each element steps the seed of the one before it.
                seeds.append(seeds[-1] << 1 ^ (seeds[-1] >> 31) * SEED_FEEDBACK)
            controls["seed"] = np.stack(seeds, axis=1)
        return controls
