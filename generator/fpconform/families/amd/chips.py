"""AMD GPUs: their conversion features, by LLVM's names, and their FP8 family.

A chip has an instruction only if it has the feature. Generations say nothing: gfx1250 is newer
than gfx950 and lacks its scaled conversions.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

from fpconform.model.cases import Case
from fpconform.model.formats import (
    F4E2M1FN,
    F6E2M3FN,
    F6E3M2FN,
    F8E4M3FN,
    F8E4M3FNUZ,
    F8E5M2,
    F8E5M2FNUZ,
    Format,
)
from fpconform.model.profiles.profile import Chip, Profile


class Feature(Enum):
    FP8_CONVERSION = "fp8-conversion-insts"
    FP8_SCALE = "fp8-cvt-scale-insts"
    BF8_SCALE = "bf8-cvt-scale-insts"
    FP4_SCALE = "fp4-cvt-scale-insts"
    FP6_SCALE = "fp6bf6-cvt-scale-insts"
    F16_TO_FP6_SCALE = "f16bf16-to-fp6bf6-cvt-scale-insts"
    E5M3 = "fp8e5m3-insts"
    GFX950 = "gfx950-insts"
    GFX1250 = "gfx1250-insts"


# The same mnemonics, "fp8" and "bf8", mean one pair or the other.
FNUZ_FAMILY = (F8E4M3FNUZ, F8E5M2FNUZ)
OCP_FAMILY = (F8E4M3FN, F8E5M2)
FP8 = FNUZ_FAMILY + OCP_FAMILY

SCALE_FEATURES = {
    F4E2M1FN: Feature.FP4_SCALE,
    F6E2M3FN: Feature.FP6_SCALE,
    F6E3M2FN: Feature.FP6_SCALE,
    F8E4M3FN: Feature.FP8_SCALE,
    F8E5M2: Feature.BF8_SCALE,
}
"""For each format, the feature that converts it with an f32 scale."""


@dataclass(frozen=True)
class Gpu(Chip):
    features: frozenset[Feature] = frozenset()
    fp8_family: tuple[Format, ...] = ()

    encoding: str = ""
    """How its assembly spells an index: `gfx9` or `gfx12`."""

    stepping: str = ""
    """The name of an early stepping, which lacks part of what LLVM gives the chip."""

    has_blocks_of_16: bool = True
    """Whether scale_sel may give each half of a wave a scale for its own 16 elements."""

    @property
    def title(self) -> str:
        return f"{self.name}'s stepping {self.stepping}" if self.stepping else self.name

    def unsupported_reason(
        self, what: str, feature: Feature, formats: Iterable[Format]
    ) -> str | None:
        """Why the chip cannot do `what`, which needs `feature` and uses `formats`."""
        if feature not in self.features:
            return f"{self.title} lacks the feature {feature.value}, which {what} needs"
        for kind in formats:
            if kind in FP8 and kind not in self.fp8_family:
                family = " and ".join(member.name for member in self.fp8_family)
                return f"{self.name}'s {feature.value} convert {family}, not {kind.name}"
        return None

    def element_unsupported_reason(self, what: str, narrow: Format, *, scaled: bool) -> str | None:
        if not scaled and narrow in FP8:
            return self.unsupported_reason(what, Feature.FP8_CONVERSION, [narrow])
        if narrow not in SCALE_FEATURES:
            return f"no feature of {self.name} does {what} with {narrow.name}"
        if Feature.GFX1250 in self.features:  # Its own scaled forms cover the same formats.
            return None
        return self.unsupported_reason(what, SCALE_FEATURES[narrow], [narrow])


_UNSCALED = frozenset({Feature.FP8_CONVERSION})
_GFX950_SCALED = frozenset(
    {
        Feature.FP8_SCALE,
        Feature.BF8_SCALE,
        Feature.FP4_SCALE,
        Feature.FP6_SCALE,
        Feature.F16_TO_FP6_SCALE,
        Feature.GFX950,
    }
)

CHIPS = {
    chip.name: chip
    for chip in (
        Gpu("gfx90a"),
        Gpu("gfx942", _UNSCALED, FNUZ_FAMILY, "gfx9"),
        Gpu("gfx950", _UNSCALED | _GFX950_SCALED, OCP_FAMILY, "gfx9"),
        Gpu("gfx1100"),
        Gpu("gfx1200", _UNSCALED, OCP_FAMILY, "gfx12"),
        Gpu("gfx1250", _UNSCALED | {Feature.GFX1250, Feature.E5M3}, OCP_FAMILY, "gfx12"),
    )
}

# On stepping A0 the clamp bit does nothing, so the instructions for E5M3 convert E4M3.
GFX1250_A0 = replace(
    CHIPS["gfx1250"],
    features=CHIPS["gfx1250"].features - {Feature.E5M3},
    stepping="A0",
    has_blocks_of_16=False,
)


def gpu_of(profile: Profile) -> Gpu | None:
    return profile.chip if isinstance(profile.chip, Gpu) else None


def chip_name(case: Case) -> str:
    assert case.profile.chip
    return case.profile.chip.name


def chip_encoding(case: Case) -> str:
    return CHIPS[chip_name(case)].encoding
