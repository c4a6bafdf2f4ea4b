"""The profiles of RISC-V's drafts. docs/families/riscv.md gives their source."""

from fpconform.model.formats import BF16, F4E2M1FN, F8E4M3FN, F8E5M2, F16, F32, F64
from fpconform.model.policy.choices import InfinityFlags, SubnormalFlag
from fpconform.model.profiles.profile import OCP, Processor, Provenance

FP8 = (F8E4M3FN, F8E5M2)
"""The FP8 formats, in the order of vtype's `altfmt` bit."""

_PROCESSOR = Processor("riscv", {"extf": FP8, "truncf": FP8, "convert": (F4E2M1FN, F8E4M3FN)})

_NARROWING = {
    F8E5M2.name: {"nan_bits": 0x7F},
    F8E4M3FN.name: {"nan_bits": 0x7F, "canonical_nan": 0x7F},  # Overflow gives NaN here too.
}
_WIDENING = {
    wide.name: {"nan_bits": wide.canonical_nan, "raises_flags": False}
    for wide in (F16, BF16, F32, F64)
}
_RISCV = OCP.extend(
    "riscv",
    "the drafts Zvfofp8min 0.9 and Zvfofp4min 0.1, and Spike",
    Provenance.DRAFT,
    overrides={**_NARROWING, **_WIDENING},
    subnormal_flag=SubnormalFlag.NEVER,
    # The draft refers to other conversions, whose targets all have Inf.
    infinity_flags=InfinityFlags.UNSPECIFIED,
    vendor="RISC-V",
).with_chip(_PROCESSOR)

_SATURATED = _RISCV.saturating("the .sat instructions of the draft Zvfofp8min 0.9, and Spike")

RISCV_PROFILES = (_RISCV, _SATURATED)
