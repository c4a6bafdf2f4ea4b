"""The matrix products. See docs/families/dot.md."""

from dataclasses import dataclass

from fpconform.families.dot.matrices import product_answers
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Operands
from fpconform.harness.returned import RESULT
from fpconform.harness.shapes import Axes, Axis, K, M, N
from fpconform.model.cases import Case, Operation
from fpconform.model.formats import (
    BF16,
    F4E2M1FN,
    F8E4M3FN,
    F8E4M3FNUZ,
    F8E5M2,
    F8E5M2FNUZ,
    F16,
    F32,
    MX_FORMATS,
    NARROW,
    Format,
)
from fpconform.model.layout import Column, Layout

SIGNED_NARROW = tuple(kind for kind in NARROW if kind.signed)

_FP8 = (F8E5M2, F8E4M3FN, F8E5M2FNUZ, F8E4M3FNUZ)
_MIXED = (MX_FORMATS, (F8E5M2FNUZ, F8E4M3FNUZ))
"""The groups of formats within which hardware multiplies any two."""


@dataclass(frozen=True, kw_only=True)
class Multiplying(Operation):
    """An operation that adds up the products of `x` and `y`."""

    targets: tuple[Format, ...] = (F16, BF16, F32)
    by_default: bool = False

    def second_sources(self, source: Format) -> tuple[Format, ...]:
        group = next((group for group in _MIXED if source in group), (source,))
        return tuple(kind for kind in group if kind in self.sources)

    def unsupported_reason(self, case: Case) -> str | None:
        return None  # The switches say what a chip's sums keep.


@dataclass(frozen=True, kw_only=True)
class Dot(Multiplying):
    scale_axes: Axes = ()
    y_scale_axes: Axes = ()

    @property
    def block(self) -> int:
        """The elements along K that share a scale; 0 if all do, or if there are no scales."""
        return self.scale_axes[1].block if self.scale_axes else 0

    def layout(self, case: Case) -> Layout:
        assert case.second_source
        operands = {"x": Column.matrix(case.source, M, K)}
        if self.scale_axes:
            operands["scale"] = Column.matrix(case.scale_format, *self.scale_axes)
        operands["y"] = Column.matrix(case.second_source, N, K)
        if self.y_scale_axes:
            operands["y_scale"] = Column.matrix(case.scale_format, *self.y_scale_axes)
        return Layout.of_matrices(operands, {RESULT: Column.matrix(case.target, M, N)})

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        return product_answers(case, operands)


def block_of(case: Case) -> int:
    assert isinstance(case.operation, Dot)
    return case.operation.block


def _fp8_product(name: str, scales: str, *, rows: int, y_rows: int, block: int) -> Dot:
    """A scale covers `rows` of x or `y_rows` of y, and `block` elements of K. 0 means all."""
    return Dot(
        name=f"fp8.dot.{name}",
        summary=f"a matrix product of FP8 elements, with an f32 scale for {scales}",
        sources=_FP8,
        scale_formats=(F32,),
        scale_axes=(Axis("m", rows), Axis("k", block)),
        y_scale_axes=(Axis("n", y_rows), Axis("k", block)),
    )


PRODUCTS = (
    Dot(
        name="dot",
        summary="an M x K matrix of narrow elements times an N x K one",
        sources=SIGNED_NARROW,
        targets_on_request=tuple(kind for kind in SIGNED_NARROW if kind.bits == 8),
    ),
    Dot(
        name="mx.dot",
        summary="a matrix product of MX elements, with an E8M0 scale for each 32",
        sources=MX_FORMATS,
        scale_axes=(M, Axis("k", 32)),
        y_scale_axes=(N, Axis("k", 32)),
    ),
    Dot(
        name="nvfp4.dot",
        summary="a matrix product of E2M1 elements, with an E4M3 scale for each 16",
        sources=(F4E2M1FN,),
        scale_formats=(F8E4M3FN,),
        scale_axes=(M, Axis("k", 16)),
        y_scale_axes=(N, Axis("k", 16)),
    ),
    _fp8_product("tensor", "each matrix", rows=0, y_rows=0, block=0),
    _fp8_product("row", "each row", rows=1, y_rows=1, block=0),
    _fp8_product("block", "each 1 x 128 of x and 128 x 128 of y", rows=1, y_rows=128, block=128),
)
