"""The FP8 steps of NVIDIA's tensor cores."""

from fpconform.families.dot.accumulate.switches import POSITIVE_ZERO, UnitSwitches
from fpconform.families.dot.switches import DotSwitches
from fpconform.model.formats import F16
from fpconform.model.policy.choices import Outcome
from fpconform.model.profiles.profile import OCP, Profile, Provenance
from fpconform.model.rounding import Rounding

_INTO_F16 = {"dot_rounding": Rounding.NEAREST_EVEN, "accumulator_bits": F16.mantissa_bits + 1}


def _tensor_core(
    name: str, source: str, provenance: Provenance, group: int, fraction_bits: int, result_bits: int
) -> Profile:
    step = UnitSwitches(
        dot_group=group,
        dot_fraction_bits=fraction_bits,
        dot_result_bits=result_bits,
        dot_rounding=Rounding.TOWARD_ZERO,
        dot_zero=POSITIVE_ZERO,
    )
    profile = OCP.extend(
        name, source, provenance, overrides={F16.name: _INTO_F16}, wide_overflow=Outcome.INFINITY
    )
    return profile.with_switches(step).with_switches(DotSwitches(accumulator_bits=result_bits + 1))


_MODEL = "MMA-Sim 2.1.1's model of FP8 `mma`"

UNITS = (
    _tensor_core("ada", f"{_MODEL} on Ada Lovelace", Provenance.UNCONFIRMED, 16, 13, 13),
    _tensor_core("hopper", "FP8 `wgmma` on an H100", Provenance.OBSERVED, 32, 13, 13),
    _tensor_core("blackwell", f"{_MODEL} on Blackwell", Provenance.UNCONFIRMED, 32, 25, 23),
)
