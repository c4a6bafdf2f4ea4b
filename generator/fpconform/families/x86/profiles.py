"""The profiles of x86's AVX10.2. docs/families/x86.md gives their source."""

from fpconform.model.formats import F8E4M3FN, F8E5M2
from fpconform.model.policy.choices import SeedRule
from fpconform.model.profiles.profile import OCP, Processor, Provenance

FP8_NAMES = {F8E5M2: "bf8", F8E4M3FN: "hf8"}
"""AVX10.2's FP8 formats, as its mnemonics spell them."""

BIAS_BITS = 8


AVX10_2 = Processor("AVX10.2", dict.fromkeys(("extf", "truncf", "convert"), tuple(FP8_NAMES)))

UNSATURATED = OCP.extend(
    "x86",
    "Intel's AVX10.2 specification 361050-007, through a third party's transcription",
    Provenance.SECOND_HAND,
    signed_overflow_nan=True,
    nan_payload=True,
    seed_rule=SeedRule.LOW_BITS,
    seed_bits=BIAS_BITS,
    raises_flags=False,
    vendor="Intel",
).with_chip(AVX10_2)

SATURATED = UNSATURATED.saturating("x86's instructions with the suffix S")

X86_PROFILES = (UNSATURATED, SATURATED)
