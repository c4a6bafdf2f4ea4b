"""The profiles of Arm's FEAT_FP8. docs/families/arm.md gives their source."""

from fpconform.families.arm.fdot import FDOTS
from fpconform.model.formats import BF16, F8E4M3FN, F8E5M2, F16, F32, F64
from fpconform.model.policy.choices import InfinityFlags, InvalidNans, SubnormalFlag, Tininess
from fpconform.model.profiles.profile import OCP, Processor, Provenance

FP8 = (F8E5M2, F8E4M3FN)
"""The FP8 formats, in the order of their codes in FPMR."""


def _default_nans(*, negative: bool) -> dict[str, dict[str, int]]:
    return {
        kind.name: {"nan_bits": kind.canonical_nan | (kind.sign_mask if negative else 0)}
        for kind in (*FP8, F16, BF16, F32, F64)
    }


def _overrides() -> dict[str, dict[str, str | int]]:
    steps = {fdot.wide.name: fdot.switches for fdot in FDOTS}
    nans = _default_nans(negative=False)
    return {name: {**nan, **steps.get(name, {})} for name, nan in nans.items()}


_PROCESSOR = Processor("arm", {"extf": FP8, "truncf": FP8})

_COMMON = OCP.extend(
    "arm",
    "FEAT_FP8 in Arm's manual, DDI 0487 M.a.a, and QEMU 11.1",
    Provenance.UNCONFIRMED,
    overrides=_overrides(),
    products_beyond_f32=True,
    signed_overflow_nan=True,
    tininess=Tininess.BEFORE_ROUNDING,
    invalid_nans=InvalidNans.UNLESS_QUIET,
    subnormal_flag=SubnormalFlag.NEVER,
    # The manual's prose raises overflow, and its pseudo-code nothing.
    infinity_flags=InfinityFlags.UNSPECIFIED,
    vendor="Arm",
)

_ARM = _COMMON.with_chip(_PROCESSOR).with_settings(fpcr_ah=False)

_ARM_AH = _ARM.extend(
    "arm-ah",
    "arm with FPCR.AH set",
    overrides=_default_nans(negative=True),
    tininess=Tininess.AFTER_ROUNDING,
).with_settings(fpcr_ah=True)

ARM_PROFILES = (
    _ARM,
    _ARM.saturating("arm with FPMR.OSC set"),
    _ARM_AH,
    _ARM_AH.saturating("arm-ah with FPMR.OSC set"),
)
