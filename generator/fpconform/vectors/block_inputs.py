"""Chooses blocks: their elements, and maxima either side of each threshold of a scale rule."""

from collections.abc import Callable

import numpy as np

from fpconform.model import mx, nvfp4
from fpconform.model.arrays import Bits, Operands, thin
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion, rounded
from fpconform.model.exact import Exact, decode, times
from fpconform.model.formats import F4E2M1FN, F8E4M3FN, F32, Format
from fpconform.model.grid import grid_inputs, half_steps, with_neighbours, with_signs
from fpconform.model.rounding import locate
from fpconform.vectors import magnitudes
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs
from fpconform.vectors.packed_inputs import arrange

_SMOKE_MAXIMA = 48
# f32 bits. First 1, as if there were no tensor scale; then a power of two, those of tensors whose
# maxima are 1 and 100, and 3. The last three make every step of the recipe round.
_TENSOR_SCALES = np.array([0x3F800000, 0x3A800000, 0x39C30C31, 0x3D186186, 0x40400000], np.uint32)
_EDGE_E4M3_SCALES = np.array([0x00, 0x01, 0x08, 0x7E, 0x7F], np.uint8)
_E4M3_ONE = 0x38


def _mx_elements(case: Case, coverage: Coverage) -> Operands:
    inputs = element_inputs(case.conversion, coverage)
    crossed = coverage is Coverage.EXHAUSTIVE and case.target.is_narrow
    picks = arrange(inputs, mx.BLOCK_SIZE, crossed)
    return {"x": inputs["x"][picks], "scale": inputs["scale"][picks[:, 0]]}


def _mx_scale(case: Case, coverage: Coverage) -> Operands:
    """The thresholds of all four rules, so that each rule's inputs tell it from the others."""
    source, element = case.source, case.target
    # In the element's top binade: its start, its middle, its largest value, and its last midpoint.
    per_binade = 2 << element.mantissa_bits
    start = 2 * element.largest // per_binade * per_binade
    halves = np.array([start, start + per_binade // 2, 2 * element.largest, start + per_binade - 1])
    # Scaled to each of the source's exponents, which takes more scales than E8M0 has.
    lowest = source.least_exponent - source.mantissa_bits
    exponents = np.arange(lowest, source.largest_exponent + 1) - element.largest_exponent
    thresholds = grid_inputs(source, element, halves, exponents + magnitudes.UNSCALED[0])
    return {"x": _blocks(source, mx.BLOCK_SIZE, _maxima(source, thresholds, coverage))}


def _maxima(source: Format, thresholds: Bits, coverage: Coverage) -> Bits:
    # Two ulps, since a rule that divides first may round one away.
    near = np.unique(with_neighbours(source, with_neighbours(source, thresholds)))
    kept = {Coverage.EDGES: near[:0], Coverage.SMOKE: thin(near, _SMOKE_MAXIMA)}.get(coverage, near)
    return np.setdiff1d(kept, magnitudes.specials(source))


def _blocks(source: Format, size: int, maxima: Bits) -> Bits:
    """A block for each maximum, and for each special value at each position.

    The maximum's position and sign rotate. The other elements are under a quarter of it, so a
    reduction that misses it gives another scale. Every seventh block instead has its maximum in
    every place, which a sum would not survive.
    """
    tops = np.concatenate([maxima, np.repeat(magnitudes.specials(source)[1:], size)])
    rows, places = np.arange(len(tops))[:, None], np.arange(size)
    finite = np.minimum(tops, source.largest).astype(np.int64)[:, None]
    smaller = np.maximum(finite - ((2 + places % 5) << source.mantissa_bits) - places, 0)
    is_top = places == (rows + rows // size * (rows < len(maxima))) % size
    is_top |= (rows % 7 == 6) & (rows < len(maxima))
    blocks = np.where(is_top, tops[:, None], smaller)
    blocks |= ((rows // 3 + places) % 2) * source.sign_mask
    zeros = np.array([[0], [source.sign_mask]]).repeat(size, axis=1)
    return np.concatenate([zeros, blocks]).astype(source.dtype)


def _nvfp4_scales(coverage: Coverage) -> Bits:
    if coverage is Coverage.EXHAUSTIVE:
        return np.arange(1 << F8E4M3FN.bits, dtype=np.uint8)
    return np.union1d(_EDGE_E4M3_SCALES, [_E4M3_ONE + 3] * (coverage is Coverage.SMOKE)).astype(
        "u1"
    )


def _for_each_tensor_scale(
    case: Case, coverage: Coverage, rows: Callable[[Bits], Operands]
) -> Operands:
    if "tensor_scale" not in case.layout.operands:
        return rows(_TENSOR_SCALES[:1])
    count = {Coverage.EDGES: 1, Coverage.SMOKE: 3}.get(coverage, len(_TENSOR_SCALES))
    parts = []
    for tensor_scale in _TENSOR_SCALES[:count, None]:
        part = rows(tensor_scale)
        parts.append({**part, "tensor_scale": tensor_scale.repeat(len(part["x"]))})
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _midpoints(target: Format) -> Bits:
    points: Bits = grid_inputs(F32, target, half_steps(target)[1::2], magnitudes.UNSCALED)[0]
    return points


def _product(source: Format, *factors: Bits) -> Bits:
    """The source's magnitudes just under the products of f32 bits, which broadcast."""
    first, *rest = np.broadcast_arrays(*factors)
    value: Exact = decode(F32, first.ravel())
    for factor in rest:
        value = rounded(times(value, decode(F32, factor.ravel())), F32)
    below = np.minimum(locate(value, source).below, source.largest)
    return below.astype(source.dtype).reshape(first.shape)


def _as_f32(case: Case, source: Format, codes: Bits) -> Bits:
    return Conversion(source, F32, case.conversion.policy)(codes).bits


def _nvfp4_tensor_scale(case: Case, coverage: Coverage) -> Operands:
    maxima = _maxima(case.source, magnitudes.exponents(case.source), coverage)
    return {"x": _blocks(case.source, nvfp4.BLOCK_SIZE, maxima)}


def _nvfp4_scale(case: Case, coverage: Coverage) -> Operands:
    largest_element = _as_f32(case, F4E2M1FN, np.array([F4E2M1FN.largest], np.uint8))

    def rows(tensor_scale: Bits) -> Operands:
        thresholds = _product(case.source, _midpoints(F8E4M3FN), largest_element, tensor_scale)
        maxima = _maxima(case.source, thresholds, coverage)
        return {"x": _blocks(case.source, nvfp4.BLOCK_SIZE, maxima)}

    return _for_each_tensor_scale(case, coverage, rows)


def _nvfp4_quantize(case: Case, coverage: Coverage) -> Operands:
    source, scales = case.source, _nvfp4_scales(coverage)
    scales = scales[(scales >= nvfp4.LEAST_SCALE_CODE) & (scales <= F8E4M3FN.largest)]

    def rows(tensor_scale: Bits) -> Operands:
        factors = _as_f32(case, F8E4M3FN, scales)[:, None]
        thresholds = _product(source, _midpoints(F4E2M1FN), factors, tensor_scale)
        if coverage is Coverage.EDGES:
            thresholds = thresholds[:, [0, -1]]  # Underflow and overflow.
        near = with_neighbours(source, with_neighbours(source, thresholds))
        specials = np.tile(magnitudes.specials(source), (len(scales), 1))
        each_scale = [np.unique(row) for row in with_signs(source, np.hstack([near, specials]))]
        scale = np.repeat(scales, [len(row) for row in each_scale])
        inputs = {"x": np.concatenate(each_scale), "scale": scale}
        picks = arrange(inputs, nvfp4.BLOCK_SIZE, False)
        return {"x": inputs["x"][picks], "scale": scale[picks[:, 0]]}

    return _for_each_tensor_scale(case, coverage, rows)


def _nvfp4_dequantize(case: Case, coverage: Coverage) -> Operands:
    scales = _nvfp4_scales(coverage)
    codes = (np.arange(nvfp4.BLOCK_SIZE) + np.arange(len(scales))[:, None]) % (1 << F4E2M1FN.bits)
    rows = {"x": codes.astype(np.uint8), "scale": scales}
    return _for_each_tensor_scale(case, coverage, lambda tensor_scale: rows)


_ENUMERATORS: dict[str, Callable[[Case, Coverage], Operands]] = {
    **{rule.name: _mx_scale for rule in mx.SCALE_RULES},
    mx.QUANTIZE.name: _mx_elements,
    mx.DEQUANTIZE.name: _mx_elements,
    nvfp4.TENSOR_SCALE.name: _nvfp4_tensor_scale,
    nvfp4.SCALE.name: _nvfp4_scale,
    nvfp4.QUANTIZE.name: _nvfp4_quantize,
    nvfp4.DEQUANTIZE.name: _nvfp4_dequantize,
    nvfp4.DEQUANTIZE_TWO_LEVEL.name: _nvfp4_dequantize,
}


def block_inputs(case: Case, coverage: Coverage) -> Operands:
    return _ENUMERATORS[case.operation.name](case, coverage)
