"""Calls a function on a library's own tensors, for operands of raw bits."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fpconform.harness.arrays import Bits, Mask, Operands
from fpconform.harness.errors import BackendError, describe_exception
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.harness.returned import RESULT, SCALES, PartlyAnswered
from fpconform.harness.shapes import Shape, extents, spread
from fpconform.model.cases import Case
from fpconform.model.decimals import f32_bits
from fpconform.model.formats import Format, Meaning
from fpconform.tensors.activations import dequantised
from fpconform.tensors.libraries import PACKED_FP4, Library
from fpconform.tensors.storage import Storage
from fpconform.vectors import memory

TRANSPOSED, SLICED = "transposed", "sliced"
ROUTES = (MAIN_ROUTE, TRANSPOSED, SLICED)

_STRIDED_ROWS = 3  # A cast's operand needs several rows, and columns, for its strides to count.
_DIRTY_PADDING = "returned swizzled scales whose padding is not zero"
_INTEGERS = {Meaning.SIGNED: "int", Meaning.UNSIGNED: "uint"}


@dataclass(frozen=True, eq=False)
class Kernel:
    function: Callable[..., Any]
    library: Library
    device: Any
    storage: Storage
    multiples: Mapping[str, int]
    activations: Format | None

    _refusals: dict[tuple[str, str], str | None] = field(default_factory=dict)
    """By case and strided route: what the function raised at its first input, if anything."""

    def __call__(self, case: Case, route: str, operands: Operands) -> Bits | tuple[Bits, ...]:
        layout = case.layout
        if not layout.matrices:
            return self._cast(case, route, operands)
        shape = layout.calls.shape(operands)
        for name, multiple in self._multiples(case).items():
            if getattr(shape, name) % multiple:
                raise NotImplementedError(f"it needs {name.upper()} to be a multiple of {multiple}")
        if "tensor_scale" in operands and not operands["tensor_scale"].any():
            # The call that asks for support holds only zeros, but no kernel takes a zero here.
            operands = {**operands, "tensor_scale": np.full((1, 1), f32_bits(1), np.uint32)}
        if self.activations:
            return self._weight_only(case, route, operands, self.activations)
        is_used = operands["x"] & case.source.magnitude_mask != 0  # The function may overwrite x.

        def tensors(route: str) -> dict[str, Any]:
            return {name: self._operand(case, route, name, operands[name]) for name in operands}

        return self._results(case, shape, is_used, self._call(case, route, tensors))

    def _weight_only(self, case: Case, route: str, operands: Operands, wide: Format) -> Bits:
        x, is_inexact = dequantised(case, operands, wide)
        weights = {name: bits for name, bits in operands.items() if name not in ("x", "scale")}

        def tensors(route: str) -> dict[str, Any]:
            others = {name: self._operand(case, route, name, weights[name]) for name in weights}
            return {"x": self._elements(route, wide, x), **others}

        size = (len(x), len(weights["y"]))
        results = self.storage.elements(RESULT, self._call(case, route, tensors), case.target, size)
        return PartlyAnswered.of(results, np.broadcast_to(is_inexact[:, None], size))

    def _multiples(self, case: Case) -> dict[str, int]:
        multiples = {"m": 1, "k": 1, **self.multiples}
        formats = filter(None, (case.source, case.second_source, case.target))
        if any(map(self.storage.packs, formats)):
            multiples["k"] = math.lcm(multiples["k"], 2)
        return multiples

    def _cast(self, case: Case, route: str, operands: Operands) -> Bits:
        """The rows are laid out as a matrix, and are repeated to fill it."""
        count, multiples = len(operands["x"]), self._multiples(case)
        least = 1 if route == MAIN_ROUTE else _STRIDED_ROWS
        rows = _rounded_up(least, multiples["m"])
        columns = max(-(-count // rows), 2 * least - 1)
        size = (rows, _rounded_up(columns, multiples["k"]))
        conversion = case.conversion
        kinds = {"x": conversion.source, "scale": conversion.scale_format}
        matrices = {name: _filled(values, size) for name, values in operands.items()}

        def tensors(route: str) -> dict[str, Any]:
            return {name: self._elements(route, kinds[name], matrices[name]) for name in matrices}

        returned = self._call(case, route, tensors)
        codes = self.storage.elements(RESULT, returned, case.layout.result_format, size)
        return codes.ravel()[:count]

    def _operand(self, case: Case, route: str, name: str, bits: Bits) -> Any:
        kind = case.format_of(name)
        assert kind
        if name == "tensor_scale":
            return self._tensor(MAIN_ROUTE, kind.dtype_name, bits)
        if not name.endswith("scale"):
            return self._elements(route, kind, bits)
        stored = memory.SCALE_LAYOUTS[self.storage.scale_layout](bits.shape).write(bits)
        return self._tensor(route if stored.ndim == 2 else MAIN_ROUTE, kind.dtype_name, stored)

    def _elements(self, route: str, kind: Format, bits: Bits) -> Any:
        if self.storage.packing and self.storage.packs(kind):
            return self._tensor(route, PACKED_FP4, memory.pack_pairs(bits, self.storage.packing))
        integer = _INTEGERS.get(kind.meaning)
        return self._tensor(route, f"{integer}{kind.bits}" if integer else kind.dtype_name, bits)

    def _tensor(self, route: str, type_name: str | None, bits: Bits) -> Any:
        """The view is made on the device, since a copy to it would lose the strides."""
        if route == TRANSPOSED:
            return self.library.tensor(bits.T.copy(), type_name, self.device).T
        if route == SLICED:
            buffer, window = memory.in_dirty_buffer(bits)
            return self.library.tensor(buffer, type_name, self.device)[window]
        contiguous = np.require(bits, requirements=["C", "W"])
        return self.library.tensor(contiguous, type_name, self.device)

    def _call(self, case: Case, route: str, tensors: Callable[[str], dict[str, Any]]) -> Any:
        """`tensors` gives the operands for a route."""

        def on(route: str) -> Any:
            given = tensors(route)
            return self.function(given.pop("x"), **given)

        key = (case.id, route)
        if refusal := self._refusals.get(key):
            raise NotImplementedError(refusal)
        if route == MAIN_ROUTE or key in self._refusals:
            return on(route)
        try:
            returned = on(route)
        except Exception as error:
            if isinstance(error, NotImplementedError):
                on(MAIN_ROUTE)  # If this raises too, it declines the shape and not the strides.
            self._refusals[key] = f"it refuses {route} inputs: {describe_exception(error)}"
            raise NotImplementedError(self._refusals[key]) from None
        self._refusals[key] = None
        return returned

    def _results(
        self, case: Case, shape: Shape, is_used: Mask, returned: Any
    ) -> Bits | tuple[Bits, ...]:
        """`is_used` says which elements of `x` are not zero."""
        columns, formats = case.layout.matrices, case.layout.formats
        if SCALES not in columns:
            size = extents(columns[RESULT].axes, shape)
            return self.storage.elements(RESULT, returned, formats[0], size)
        if not (isinstance(returned, tuple | list) and len(returned) == len(columns)):
            raise BackendError(f"returned {_kind_of(returned)}, not the pair (data, scales)")
        data, stored = returned
        axes = columns[SCALES].axes
        codes = self.storage.elements("data", data, formats[0], is_used.shape)
        scales, padding = self.storage.scales(stored, formats[1], axes, extents(axes, shape))
        # Another swizzle trades places between scales and padding, and is judged as wrong.
        if padding.any() and is_used.any() and spread(scales, axes, is_used.shape)[is_used].all():
            places = f"in {np.count_nonzero(padding):,} places for the shape {shape}"
            raise BackendError(f"{_DIRTY_PADDING}, {places}; allocate zeros", _DIRTY_PADDING)
        return codes, scales


def _kind_of(returned: Any) -> str:
    name = type(returned).__name__
    return f"a {name} of {len(returned)}" if isinstance(returned, tuple | list) else f"a {name}"


def _rounded_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def _filled(values: Bits, size: tuple[int, int]) -> Bits:
    return values.reshape(size) if len(values) == size[0] * size[1] else np.resize(values, size)
