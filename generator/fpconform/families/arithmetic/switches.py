"""What no standard settles about arithmetic on narrow floats."""

from dataclasses import dataclass

from fpconform.model.formats import Format
from fpconform.model.policy.choices import Choice, Outcome
from fpconform.model.policy.declaration import FamilySwitches, family_switch


class MathAccuracy(Choice):
    EITHER = "either"
    NEAREST = "nearest"


class SignallingNan(Choice):
    EITHER = "either"
    NAN = "nan"  # As in IEEE 754-2008's minNum.
    NUMBER = "number"  # As in IEEE 754-2019's minimumNumber.


class TwoZeros(Choice):
    EITHER = "either"
    ORDERED = "ordered"  # -0 is less than +0.


def _is_all_finite(target: Format) -> bool:
    return not target.has_nan


@dataclass(frozen=True)
class ArithmeticSwitches(FamilySwitches):
    """Each default leaves the matter open, and each other value settles it."""

    math_accuracy: MathAccuracy = family_switch(
        "which neighbour an inexact math function gives", *MathAccuracy
    )
    pole: Outcome = family_switch(
        "x / 0, log(0) or rsqrt(0) in a format with neither Inf nor NaN",
        Outcome.UNSPECIFIED,
        Outcome.SATURATE,
        Outcome.ZERO,
        into=_is_all_finite,
    )
    minnum_signalling: SignallingNan = family_switch(
        "minnumf and maxnumf of a signalling NaN and a number", *SignallingNan
    )
    minnum_zeros: TwoZeros = family_switch("minnumf and maxnumf of -0 and +0", *TwoZeros)
