"""The profiles of Arm's FEAT_FP8. docs/families/arm.md gives their source."""

from dataclasses import dataclass, replace

from fpconform.model.formats import BF16, F8E4M3FN, F8E5M2, F16, F32, F64, Format
from fpconform.model.policy.choices import InfinityFlags, InvalidNans, Outcome, Tininess
from fpconform.model.profiles.profile import OCP, Chip, Profile, Provenance

FP8 = (F8E5M2, F8E4M3FN)
"""The FP8 formats, in the order of their codes in FPMR."""

_GENERIC = ("extf", "truncf", "extf.flags", "truncf.flags")


@dataclass(frozen=True)
class _Processor(Chip):
    def has(self, operation: str) -> bool:
        return operation in _GENERIC

    def element_unsupported_reason(self, what: str, narrow: Format, *, scaled: bool) -> str | None:
        if not self.has(what):
            return f"Arm has no instruction for {what}"
        return None if narrow in FP8 else f"Arm has no instruction for {narrow.name}"


def _default_nans(*, negative: bool) -> dict[str, dict[str, int]]:
    return {
        each.name: {"nan_bits": each.canonical_nan | (each.sign_mask if negative else 0)}
        for each in (*FP8, F16, BF16, F32, F64)
    }


def _with_saturating(base: Profile) -> tuple[Profile, Profile]:
    return base, base.extend(
        f"{base.name}-sat",
        f"{base.name} with FPMR.OSC set",
        overflow=Outcome.SATURATE,
        infinity=Outcome.SATURATE,
    )


_ARM = replace(
    OCP.extend(
        "arm",
        "FEAT_FP8 in Arm's manual, DDI 0487 M.a.a, and QEMU 11.1",
        Provenance.UNCONFIRMED,
        overrides=_default_nans(negative=False),
        products_beyond_f32=True,
        signed_overflow_nan=True,
        tininess=Tininess.BEFORE_ROUNDING,
        invalid_nans=InvalidNans.UNLESS_QUIET,
        # The manual's prose raises overflow, and its pseudo-code nothing.
        infinity_flags=InfinityFlags.UNSPECIFIED,
    ),
    chip=_Processor("arm"),
    settings={"fpcr_ah": False},
)
_ARM_AH = _ARM.extend(
    "arm-ah",
    "arm with FPCR.AH set",
    overrides=_default_nans(negative=True),
    tininess=Tininess.AFTER_ROUNDING,
).with_settings(fpcr_ah=True)

ARM_PROFILES = (*_with_saturating(_ARM), *_with_saturating(_ARM_AH))
