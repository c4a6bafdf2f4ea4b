"""The forms of FDOT, which answer `dot.accumulate`. The profiles and the kernels both read them."""

from dataclasses import dataclass

from fpconform.model.formats import F16, F32, Format


@dataclass(frozen=True)
class Fdot:
    wide: Format

    feature_bit: int
    """The bit of ID_AA64FPFR0_EL1 that is set if a processor has this form."""

    simd: str
    """The instruction in Advanced SIMD, which adds the products of registers 2 and 3 to 0."""

    sve: str

    @property
    def group(self) -> int:
        """A lane multiplies as many bytes as its result has."""
        return self.wide.bits // 8

    @property
    def switches(self) -> dict[str, str | int]:
        """The step's switches, by name since the dot family owns them. Rounding has its default."""
        return {"dot_group": self.group, "dot_fraction_bits": "exact", "dot_zero": "ieee"}


FDOTS = (
    Fdot(F16, 28, "fdot v0.8h, v2.16b, v3.16b", "fdot z0.h, z2.b, z3.b"),
    Fdot(F32, 29, "fdot v0.4s, v2.16b, v3.16b", "fdot z0.s, z2.b, z3.b"),
)
