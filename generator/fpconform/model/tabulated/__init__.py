"""Answers large calls from tables that the model fills once."""

from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Bits
from fpconform.model.conversion import Conversion
from fpconform.model.tabulated.scaled import scaled_answers
from fpconform.model.tabulated.unscaled import unscaled_answers


def tabulated_answers(
    conversion: Conversion, x: Bits, scale: Bits | None = None
) -> Expected | None:
    """The same as `conversion` gives, or None where a table would be wrong or slower."""
    if scale is None:
        return unscaled_answers(conversion, x)
    return None if conversion.is_stochastic else scaled_answers(conversion, x, scale)
