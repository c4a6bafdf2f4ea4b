"""The profiles of AMD GPUs. docs/families/amd.md gives the source of each answer."""

from fpconform.families.amd.chips import CHIPS, GFX1250_A0
from fpconform.model.policy.choices import FloatScale, Outcome, SeedRule
from fpconform.model.profiles.profile import OCP, Profile, Provenance

_COMMON = OCP.extend(
    "amd",
    "",
    Provenance.UNCONFIRMED,
    signed_overflow_nan=True,
    float_scale=FloatScale.EXPONENT_FIELD,
    products_beyond_f32=True,
    narrowing_nan_scale=Outcome.UNSPECIFIED,
    # AMD's software models disagree on how the seed rounds a subnormal result.
    seed_rule=SeedRule.TOP_BITS_IF_NORMAL,
    vendor="AMD",
)

_BASES = (
    _COMMON.extend("gfx942", "AMD's CDNA3 manual and software models"),
    _COMMON.extend("gfx950", "AMD's CDNA4 manual, device tests and software models"),
    _COMMON.extend(
        "gfx1200",
        "AMD's RDNA4 manual, and a software model that AMD fitted to the hardware",
        overrides={
            "f8E4M3FN": {"nan_bits": 0xFF},
            "f8E5M2": {"nan_bits": 0xFE},
            "f32": {"nan_bits": 0xFFC00000},
        },
        seed_rule=SeedRule.TOP_BITS,
    ),
    _COMMON.extend(
        "gfx1250",
        "AMD's CDNA5 manual at second hand, device tests and software models",
        float_scale=FloatScale.POWER_OF_TWO,  # Sources differ on whether the mantissa is read.
    ),
)
BASE_CHIP_PROFILES = tuple(
    base.with_chip(CHIPS[base.name]).with_settings(fp16_ovfl=False) for base in _BASES
)
_A0 = "gfx1250's first stepping, which has no E5M3 and no blocks of 16"
GFX1250_A0_PROFILE = BASE_CHIP_PROFILES[-1].extend("gfx1250-a0", _A0).with_chip(GFX1250_A0)

# On gfx12 the manuals say that Inf saturates, and AMD's model of the hardware that it does not.
_INFINITY_WITH_FP16_OVFL = {
    "gfx942": Outcome.SATURATE,
    "gfx950": Outcome.SATURATE,
    "gfx1200": Outcome.UNSPECIFIED,
    "gfx1250": Outcome.UNSPECIFIED,
    "gfx1250-a0": Outcome.UNSPECIFIED,
}


def _with_variants(base: Profile) -> tuple[Profile, ...]:
    fp16_ovfl = base.extend(
        f"{base.name}-fp16-ovfl",
        f"{base.name} with the mode bit FP16_OVFL set",
        overrides={name: {"wide_overflow": Outcome.UNSPECIFIED} for name in ("f16", "bf16")},
        overflow=Outcome.SATURATE,
        infinity=_INFINITY_WITH_FP16_OVFL[base.name],
    ).with_settings(fp16_ovfl=True)
    saturate = base.extend(
        f"{base.name}-saturate",
        f"{base.name} behind MLIR's saturate-fp8-truncf",
        clamp_truncf=True,
    )
    return base, fp16_ovfl, saturate


CHIP_PROFILES = tuple(
    profile
    for base in (*BASE_CHIP_PROFILES, GFX1250_A0_PROFILE)
    for profile in _with_variants(base)
)
