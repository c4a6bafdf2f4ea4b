"""The matrix products. See docs/families/dot.md."""

from dataclasses import dataclass

from fpconform.families.dot.sums import exact_sums
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Operands
from fpconform.harness.returned import RESULT
from fpconform.harness.shapes import Axis, K, M, N
from fpconform.model.cases import Case, Operation
from fpconform.model.formats import (
    BF16,
    F4E2M1FN,
    F8E4M3FN,
    F8E4M3FNUZ,
    F8E5M2FNUZ,
    F16,
    F32,
    MX_FORMATS,
    NARROW,
    Format,
)
from fpconform.model.layout import Column, Layout

_MIXED = (MX_FORMATS, (F8E5M2FNUZ, F8E4M3FNUZ))
"""The groups of formats within which hardware multiplies any two."""


@dataclass(frozen=True, kw_only=True)
class Dot(Operation):
    targets: tuple[Format, ...] = (F16, BF16, F32)
    by_default: bool = False

    block: int = 0
    """The elements along K that share a scale; 0 if there are no scales."""

    def second_sources(self, source: Format) -> tuple[Format, ...]:
        group = next((each for each in _MIXED if source in each), (source,))
        return tuple(each for each in group if each in self.sources)

    def unsupported_reason(self, case: Case) -> str | None:
        return None  # The answers hold on every known unit, so under any chip's profile.

    def layout(self, case: Case) -> Layout:
        assert case.second_source
        blocks = Axis("k", self.block)
        operands = {
            "x": Column.matrix(case.source, M, K),
            "scale": Column.matrix(case.scale_format, M, blocks),
            "y": Column.matrix(case.second_source, N, K),
            "y_scale": Column.matrix(case.scale_format, N, blocks),
        }
        if not self.block:
            del operands["scale"], operands["y_scale"]
        return Layout.of_matrices(operands, {RESULT: Column.matrix(case.target, M, N)})

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        return exact_sums(case, operands, self.block)


def block_of(case: Case) -> int:
    assert isinstance(case.operation, Dot)
    return case.operation.block


PRODUCTS = (
    Dot(
        name="dot",
        summary="an M x K matrix of narrow elements times an N x K one",
        sources=tuple(each for each in NARROW if each.signed),
    ),
    Dot(
        name="mx.dot",
        summary="a matrix product of MX elements, with an E8M0 scale for each 32",
        sources=MX_FORMATS,
        block=32,
    ),
    Dot(
        name="nvfp4.dot",
        summary="a matrix product of E2M1 elements, with an E4M3 scale for each 16",
        sources=(F4E2M1FN,),
        scale_formats=(F8E4M3FN,),
        block=16,
    ),
)
