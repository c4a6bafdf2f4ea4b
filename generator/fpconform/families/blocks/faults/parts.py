"""Tests a hypothesis about one operation on a part of another's results."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial

from fpconform.diagnosis.elements import clamping_faults
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.harness.answers import Expected, Match
from fpconform.model.cases import plain_case
from fpconform.model.elementwise import TRUNCF
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import Exact
from fpconform.model.formats import F32, Format
from fpconform.model.profiles.profile import OCP_SAT

_Whole = Callable[[Evidence, Expected], Expected]


def on_part(
    hypotheses: Iterable[Hypothesis], part: Callable[[Evidence], Evidence], whole: _Whole
) -> Iterator[Hypothesis]:
    """`part` gives the evidence that the hypotheses need, and `whole` puts their answers back."""
    remembered = lru_cache(maxsize=1)(part)

    def predict(hypothesis: Hypothesis, seen: Evidence) -> Expected | None:
        some = remembered(seen)
        predicted = hypothesis.predict(some)
        if predicted is None:
            return None
        if not hypothesis.moves_elements:
            predicted = some.right_except(
                some.converted & (predicted.match != Match.UNSPECIFIED), predicted
            )
        return whole(seen, predicted)

    def detail(hypothesis: Hypothesis, seen: Evidence) -> str:
        return hypothesis.detail_for(remembered(seen))

    for hypothesis in hypotheses:
        is_fitted = callable(hypothesis.detail)
        yield replace(
            hypothesis,
            detail=partial(detail, hypothesis) if is_fitted else hypothesis.detail,
            predict=partial(predict, hypothesis),
            moves_elements=True,
            band_answers=0,
        )


def last_rounding_faults(
    target: Format,
    value: Callable[[Evidence], Exact],
    whole: _Whole = lambda seen, predicted: predicted,
) -> Iterator[Hypothesis]:
    """The faults of the conversion that ends a recipe: of `value`, from f32 into `target`."""
    case = replace(plain_case(TRUNCF, F32, target), profile=OCP_SAT)

    def as_conversion(seen: Evidence) -> Evidence:
        x = nearest_bits(value(seen), F32)
        signed_zero = seen.conversion.policy.signed_zero
        profile = OCP_SAT.extend(OCP_SAT.name, OCP_SAT.source, signed_zero=signed_zero)
        return Evidence(replace(case, profile=profile), {"x": x}, seen.right, seen.got, seen.wrong)

    return on_part(clamping_faults(case), as_conversion, whole)
