"""The conversions whose answers a switch can change."""

from typing import Protocol

from fpconform.model.formats import FLAGS, Format
from fpconform.model.policy.choices import ScaleUse
from fpconform.model.rounding import Rounding


class Converting(Protocol):
    """What decides whether a switch can change a conversion's answers."""

    @property
    def source(self) -> Format: ...
    @property
    def target(self) -> Format: ...
    @property
    def rounding(self) -> Rounding: ...
    @property
    def scale_use(self) -> ScaleUse: ...
    @property
    def scale_format(self) -> Format: ...
    @property
    def result_format(self) -> Format: ...


def into_element(conversion: Converting) -> bool:
    return conversion.target.is_narrow and conversion.target.has_zero


def into_e8m0(conversion: Converting) -> bool:
    return not conversion.target.has_zero


def is_stochastic(conversion: Converting) -> bool:
    return conversion.rounding is Rounding.STOCHASTIC


def gives_flags(conversion: Converting) -> bool:
    return conversion.result_format == FLAGS


def gives_integer_flags(conversion: Converting) -> bool:
    return gives_flags(conversion) and not conversion.target.is_float


def can_pass_nan_on(conversion: Converting) -> bool:
    """Whether a NaN result comes from a NaN input, and NaN has a sign in both formats."""
    sides = (conversion.source, conversion.target)
    unscaled = conversion.scale_use is ScaleUse.NONE
    return unscaled and all(side.has_nan and side.has_negative_zero for side in sides)


def is_truncf(conversion: Converting) -> bool:
    unscaled = conversion.scale_use is ScaleUse.NONE
    return unscaled and not conversion.source.is_narrow and into_element(conversion)
