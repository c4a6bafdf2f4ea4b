"""The profiles of x86's AVX10.2. docs/families/x86.md gives their source."""

from dataclasses import dataclass, replace

from fpconform.model.elementwise import FLAGS_OF
from fpconform.model.formats import F8E4M3FN, F8E5M2, Format
from fpconform.model.policy.choices import Outcome, SeedRule
from fpconform.model.profiles.profile import OCP, Chip, Provenance

FP8_NAMES = {F8E5M2: "bf8", F8E4M3FN: "hf8"}
"""AVX10.2's FP8 formats, as its mnemonics spell them."""

BIAS_BITS = 8


@dataclass(frozen=True)
class _Processor(Chip):
    def has(self, operation: str) -> bool:
        return any(each.name == operation for each in FLAGS_OF.values())

    def element_unsupported_reason(self, what: str, narrow: Format, *, scaled: bool) -> str | None:
        if scaled:
            return f"{self.name} has no scaled conversion, so no {what}"
        if narrow not in FP8_NAMES:
            names = " and ".join(each.name for each in FP8_NAMES)
            return f"{self.name} has only {names}, so no {what} with {narrow.name}"
        return None


AVX10_2 = _Processor("AVX10.2")

UNSATURATED = replace(
    OCP.extend(
        "x86",
        "Intel's AVX10.2 specification 361050-007, through a third party's transcription",
        Provenance.SECOND_HAND,
        signed_overflow_nan=True,
        nan_payload=True,
        seed_rule=SeedRule.LOW_BITS,
        seed_bits=BIAS_BITS,
        raises_flags=False,
    ),
    chip=AVX10_2,
)
SATURATED = UNSATURATED.extend(
    "x86-sat",
    "x86's instructions with the suffix S",
    overflow=Outcome.SATURATE,
    infinity=Outcome.SATURATE,
)
X86_PROFILES = (UNSATURATED, SATURATED)
