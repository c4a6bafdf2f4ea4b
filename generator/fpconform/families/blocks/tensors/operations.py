"""A tensor operation is its block's operation over a tiling."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fpconform.families.blocks.profiles import ANY_NVFP4, ANY_QUANTISER, TORCHAO
from fpconform.families.blocks.quantiser import leave_open
from fpconform.families.blocks.switches import BlockSwitches
from fpconform.families.blocks.tensors.tiling import WHOLE, Size, Tiling, Window
from fpconform.harness.answers import Expected, Match, put, reshape, take
from fpconform.harness.arrays import Bits, Mask, Operands
from fpconform.harness.returned import CODES, RESULT, SCALES
from fpconform.harness.shapes import K, M
from fpconform.model.cases import Case, Operation
from fpconform.model.formats import F32, Format
from fpconform.model.layout import Column, Layout, Values
from fpconform.model.policy import Policy
from fpconform.model.profiles.profile import Profile
from fpconform.model.tabulated.rising import rising_answers


class Recipe(ABC):
    """What happens to a block. Its operands have a row for each block, or for each segment."""

    @property
    def has_tensor_scale(self) -> bool:
        return False

    @abstractmethod
    def scales(self, case: Case, maxima: Bits, **tensor_scale: Bits) -> Expected: ...

    @abstractmethod
    def codes(self, case: Case, operands: Operands, scales: Expected) -> Expected: ...

    @abstractmethod
    def values(self, case: Case, operands: Operands) -> Expected:
        """The dequantised elements."""

    @abstractmethod
    def row_case(self, case: Case) -> Case:
        """The case of rows that does the same to one block, or else to one element."""


@dataclass(frozen=True, kw_only=True)
class TensorOperation(Operation):
    by_default: bool = False
    tiling: Tiling
    recipe: Recipe

    @abstractmethod
    def of_blocks(self, case: Case, operands: Operands) -> Bits:
        """What the elements of each block share: a quantiser's maximum, a dequantiser's scale."""

    @abstractmethod
    def given(self, case: Case, operands: Operands, of_blocks: Bits) -> tuple[Expected, ...]:
        """The answers, if the blocks had the values `of_blocks`."""

    def evaluate(self, case: Case, operands: Operands) -> tuple[Expected, ...]:
        return self.given(case, operands, self.of_blocks(case, operands))

    def policy(self, case: Case) -> Policy:
        return self.recipe.row_case(case).policy

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        return list(filter(_is_for_tensors, preferred)) or [ANY_QUANTISER]

    def _tensor_scale(self) -> dict[str, Column]:
        column = Column.matrix(F32, *WHOLE.axes)
        return {"tensor_scale": column} if self.recipe.has_tensor_scale else {}

    def _by_windows(
        self, size: Size, dtype: np.dtype[np.generic], answer: Callable[[Window], Expected]
    ) -> Expected:
        whole = Expected(np.empty(size, dtype), np.empty(size, np.uint8), np.empty(size, dtype))
        for window in self.tiling.windows(size):
            put(whole, window.elements, reshape(answer(window), whole.bits[window.elements].shape))
        return whole


@dataclass(frozen=True, kw_only=True)
class Quantize(TensorOperation):
    def layout(self, case: Case) -> Layout:
        results = {
            CODES: Column.matrix(case.target, M, K),
            SCALES: Column.matrix(case.scale_format, *self.tiling.axes),
        }
        operands = {"x": Column.matrix(case.source, M, K), **self._tensor_scale()}
        return Layout.of_matrices(operands, results)

    def of_blocks(self, case: Case, operands: Operands) -> Bits:
        return self.tiling.maxima(case.source, operands["x"])

    def inputs_of_results(self, case: Case, operands: Operands) -> dict[str, Values]:
        """A scale's `x` is its block's maximum."""
        x, maxima = operands["x"], self.of_blocks(case, operands)
        inputs = {"x": x, "the block's maximum": self.tiling.per_element(maxima, x.shape)}
        return {
            name: Values(case.source, np.concatenate([codes, maxima], axis=None))
            for name, codes in inputs.items()
        }

    def given(self, case: Case, operands: Operands, of_blocks: Bits) -> tuple[Expected, Expected]:
        def scales_of(maxima: Bits) -> Expected:
            return self.recipe.scales(case, maxima, **_repeated(operands, len(maxima)))

        x = operands["x"]
        scales = reshape(rising_answers(case.source, of_blocks.ravel(), scales_of), of_blocks.shape)
        members = (scales.bits, scales.match, scales.other)
        bits, match, other = (self.tiling.per_segment(member, x.shape) for member in members)
        by_segment = Expected(bits, match, other)

        def codes(window: Window) -> Expected:
            rows = window.rows(x)
            of_rows = reshape(take(by_segment, window.segments), (-1,))
            return self.recipe.codes(case, {"x": rows, **_repeated(operands, len(rows))}, of_rows)

        return self._by_windows(x.shape, case.target.dtype, codes), scales


@dataclass(frozen=True, kw_only=True)
class Dequantize(TensorOperation):
    def layout(self, case: Case) -> Layout:
        operands = {
            "x": Column.matrix(case.source, M, K),
            "scale": Column.matrix(case.scale_format, *self.tiling.axes),
            **self._tensor_scale(),
        }
        return Layout.of_matrices(operands, {RESULT: Column.matrix(case.target, M, K)})

    def of_blocks(self, case: Case, operands: Operands) -> Bits:
        return operands["scale"]

    def inputs_of_results(self, case: Case, operands: Operands) -> dict[str, Values]:
        x = operands["x"]
        scales = self.tiling.per_element(operands["scale"], x.shape)
        return {
            "x": Values(case.source, x.ravel()),
            "scale": Values(case.scale_format, scales.ravel()),
        }

    def given(self, case: Case, operands: Operands, of_blocks: Bits) -> tuple[Expected]:
        x = operands["x"]
        by_segment = self.tiling.per_segment(of_blocks, x.shape)

        def values(window: Window) -> Expected:
            rows = {"x": window.rows(x), "scale": by_segment[window.segments].ravel()}
            return self.recipe.values(case, rows | _repeated(operands, len(rows["x"])))

        return (self._by_windows(x.shape, case.target.dtype, values),)


def operation_of(case: Case) -> TensorOperation:
    assert isinstance(case.operation, TensorOperation)
    return case.operation


def with_open_blocks(
    codes: Expected, source: Format, x: Bits, scales: Expected, is_open: Mask
) -> Expected:
    """Where a block's scale is open, so are its elements. But zeros stay zeros under any number."""
    is_unspecified = scales.match == Match.UNSPECIFIED.value
    rows = np.flatnonzero(is_open | is_unspecified)
    some = take(codes, rows)
    leave_open(some, (x[rows] & source.magnitude_mask != 0) | is_unspecified[rows, None])
    put(codes, rows, some)
    return codes


def _repeated(operands: Operands, rows: int) -> dict[str, Bits]:
    """The tensor scale for each of so many rows, if there is one."""
    if "tensor_scale" not in operands:
        return {}
    return {"tensor_scale": operands["tensor_scale"].repeat(rows)}


def _is_for_tensors(profile: Profile) -> bool:
    """Whether a backend's profile is meant for tensors, not just for casts or for one recipe."""
    if ANY_QUANTISER.name in (profile.name, profile.base):
        return True
    if profile in (TORCHAO, ANY_NVFP4):
        return False
    if profile.policy.of(BlockSwitches) != BlockSwitches():
        return True
    tables = [*profile.overrides.values(), *profile.source_overrides.values()]
    return any(hasattr(BlockSwitches, switch) for table in tables for switch in table)
