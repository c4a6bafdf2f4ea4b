"""The questions whose answers each switch can change."""

from collections.abc import Callable
from dataclasses import fields

from fpconform.audit.questions import Question
from fpconform.model.conversion import ScaleUse
from fpconform.model.formats import F32
from fpconform.model.policy import Policy
from fpconform.model.rounding import Rounding


def _into_element(question: Question) -> bool:
    return question.target.is_narrow and question.target.has_zero


def _into_e8m0(question: Question) -> bool:
    return not question.target.has_zero


_SCOPES: dict[str, Callable[[Question], bool]] = {
    "overflow": _into_element,
    "infinity": _into_element,
    "wide_overflow": lambda each: not each.target.is_narrow,
    "nan": lambda each: not each.target.has_nan,
    "negative": lambda each: not each.target.signed,
    "e8m0_rounding": _into_e8m0,
    "e8m0_zero": _into_e8m0,
    "e8m0_underflow": _into_e8m0,
    "e8m0_overflow": _into_e8m0,
    "e8m0_overflow_test": _into_e8m0,
    "e8m0_limits": _into_e8m0,
    "scaling": lambda each: each.operation.scale_use is not ScaleUse.NONE,
    "float_scale": lambda each: each.scale_format == F32,
    "products_beyond_f32": lambda each: each.operation.scale_use is ScaleUse.MULTIPLY,
    "narrowing_nan_scale": lambda each: each.operation.scale_use is ScaleUse.DIVIDE,
    "seed_rule": lambda each: each.rounding is Rounding.STOCHASTIC,
    "clamp_truncf": lambda each: each.operation.name == "truncf" and _into_element(each),
    "signed_overflow_nan": lambda each: _into_element(each) and each.target.has_nan,
    "nan_bits": lambda each: each.target.has_nan,
}


def switches_of(question: Question) -> tuple[str, ...]:
    """A switch with no declared scope is taken to change everything."""
    names = (each.name for each in fields(Policy))
    return tuple(name for name in names if name not in _SCOPES or _SCOPES[name](question))
