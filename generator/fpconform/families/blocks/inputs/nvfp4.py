"""Chooses NVFP4 blocks. The recipe rounds at every step, so its thresholds are found by search."""

from collections.abc import Callable

import numpy as np

from fpconform.families.blocks import nvfp4
from fpconform.families.blocks.block import largest_magnitude
from fpconform.families.blocks.inputs.maxima import blocks, distinct_rows
from fpconform.families.blocks.inputs.quantisers import quantiser_blocks
from fpconform.families.blocks.inputs.search import around_steps, last_giving
from fpconform.families.blocks.nvfp4 import BLOCK_SIZE, LEAST_SCALE_CODE
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case
from fpconform.model.formats import F4E2M1FN, F8E4M3FN, Format
from fpconform.model.grid import with_neighbours, with_signs
from fpconform.vectors import magnitudes
from fpconform.vectors.coverage import Coverage

# f32 bits. First 1, as if there were no tensor scale; then a power of two, those of tensors whose
# maxima are 1 and 100, and 3. The last three make every step of the recipe round.
_TENSOR_SCALES = np.array([0x3F800000, 0x3A800000, 0x39C30C31, 0x3D186186, 0x40400000], np.uint32)
_TENSOR_SCALE_COUNTS = {Coverage.EDGES: 1, Coverage.SMOKE: 3, Coverage.EXHAUSTIVE: 5}
_EDGE_SCALES = (0x00, 0x01, LEAST_SCALE_CODE, 0x7E, 0x7F)
_SCALES = {
    Coverage.EDGES: np.array(_EDGE_SCALES, np.uint8),
    Coverage.SMOKE: np.array(sorted([*_EDGE_SCALES, 0x3B]), np.uint8),
    Coverage.EXHAUSTIVE: F8E4M3FN.every_code(),
}
_QUANTISER_SCALES = np.arange(LEAST_SCALE_CODE, F8E4M3FN.largest + 1)


def tensor_scale(case: Case, coverage: Coverage) -> Operands:
    maxima = with_neighbours(case.source, magnitudes.exponents(case.source))
    return {"x": blocks(case.source, BLOCK_SIZE, maxima, coverage)}


def scale(case: Case, coverage: Coverage) -> Operands:
    def rows(tensor_scale: Bits) -> Operands:
        last = _last_maxima(case, _QUANTISER_SCALES, tensor_scale)
        # Under the least scale lie E4M3's subnormals, which a quantiser without the clamp makes.
        half_of_least = last[:1] - np.minimum(last[:1] // 2, 1 << case.source.mantissa_bits)
        maxima = with_neighbours(case.source, np.append(last, half_of_least))
        return {"x": blocks(case.source, BLOCK_SIZE, maxima, coverage)}

    return _for_each_tensor_scale(case, coverage, rows)


def quantize(case: Case, coverage: Coverage) -> Operands:
    """Each block gets the scale that the recipe would choose, since few quantisers take one."""
    source = case.source
    wanted = np.intersect1d(_SCALES[coverage], _QUANTISER_SCALES)
    small = magnitudes.specials(source)[:4]  # Zero, subnormals and the least normal value.

    def rows(tensor_scale: Bits) -> Operands:
        not_finite = np.array([source.largest + 1, source.canonical_nan], source.dtype)
        maxima = np.unique(np.append(_last_maxima(case, wanted, tensor_scale), not_finite))
        scales = nvfp4.choose_scale(case, maxima, tensor_scale.repeat(len(maxima))).bits
        codes = np.tile(np.arange(F4E2M1FN.largest), len(maxima))
        operands = scales.repeat(F4E2M1FN.largest), tensor_scale.repeat(len(codes))
        last = last_giving(source, codes, lambda x: nvfp4.quantize(case, x, *operands).bits)
        last = last.reshape(len(maxima), -1)
        values = np.hstack([last, last + 1, np.tile(small, (len(maxima), 1))])
        signed = with_signs(source, np.minimum(values, maxima[:, None]))
        x = _released_blocks(source, maxima, signed, scales)
        return {"x": x.reshape(-1, BLOCK_SIZE), "scale": scales.repeat(x.shape[1])}

    return _for_each_tensor_scale(case, coverage, rows)


def encode(case: Case, coverage: Coverage) -> Operands:
    """Both sides of every threshold, of scales and of elements. Subnormal scales are among them."""
    source, elements = case.source, np.arange(F4E2M1FN.largest)

    def rows(tensor_scale: Bits) -> Operands:
        def scales_of(x: Bits) -> Expected:
            return nvfp4.unclamped_scale(case, x, tensor_scale.repeat(len(x)))

        ends = around_steps(source, np.arange(F8E4M3FN.largest), scales_of)
        # The largest scale has no upper end. Any other is at most an eighth of a binade wide.
        last = np.append(ends[1:, 0], ends[-1, 2] + (1 << source.mantissa_bits) // 8)
        usual = np.minimum(ends[:, 2] // 2 + last // 2, source.largest).astype(source.dtype)
        scales = nvfp4.choose_scale(case, usual, tensor_scale.repeat(len(usual))).bits

        def elements_of(x: Bits) -> Expected:
            repeated = scales.repeat(len(x) // len(scales))
            return nvfp4.quantize(case, x, repeated, tensor_scale.repeat(len(x)))

        values = around_steps(source, np.tile(elements, len(scales)), elements_of)
        values = values.reshape(len(scales), -1)
        return {
            "x": distinct_rows(quantiser_blocks(source, BLOCK_SIZE, usual, ends, values, coverage))
        }

    return _for_each_tensor_scale(case, coverage, rows)


def encode_with_scales(case: Case, coverage: Coverage) -> Operands:
    """The blocks of `encode` with their scales, less those whose scale is in doubt."""
    rows = encode(case, coverage)
    maxima = largest_magnitude(case.source, rows["x"])
    scales = nvfp4.unclamped_scale(case, maxima, rows["tensor_scale"])
    certain = (scales.match == Match.EXACT) & (scales.bits != 0)
    return {name: values[certain] for name, values in {**rows, "scale": scales.bits}.items()}


def dequantize(case: Case, coverage: Coverage) -> Operands:
    scales = _SCALES[coverage]
    codes = (np.arange(BLOCK_SIZE) + scales[:, None]) % (1 << F4E2M1FN.bits)
    rows = {"x": codes.astype(np.uint8), "scale": scales}
    return _for_each_tensor_scale(case, coverage, lambda tensor_scale: rows)


def _for_each_tensor_scale(
    case: Case, coverage: Coverage, rows: Callable[[Bits], Operands]
) -> Operands:
    if "tensor_scale" not in case.layout.operands:
        return rows(_TENSOR_SCALES[:1])
    parts = []
    for tensor_scale in _TENSOR_SCALES[: _TENSOR_SCALE_COUNTS[coverage], None]:
        part = rows(tensor_scale)
        parts.append({**part, "tensor_scale": tensor_scale.repeat(len(part["x"]))})
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _last_maxima(case: Case, scales: Bits, tensor_scale: Bits) -> Bits:
    """The largest maximum that gets each scale."""
    repeated = tensor_scale.repeat(len(scales))
    return last_giving(case.source, scales, lambda x: nvfp4.choose_scale(case, x, repeated).bits)


def _released_blocks(source: Format, maxima: Bits, values: Bits, turns: Bits) -> Bits:
    """As `quantisers.led_by`, in the order that the first release's cases must keep."""
    others = BLOCK_SIZE - 1
    count = -(-values.shape[1] // others)
    rest = values[:, np.arange(count * others) % values.shape[1]].reshape(-1, count, others)
    signs = (np.arange(count) % 2 * source.sign_mask).astype(source.dtype)
    unrotated = np.concatenate([(maxima[:, None] | signs)[..., None], rest], axis=2)
    places = (np.arange(BLOCK_SIZE) + turns[:, None, None]) % BLOCK_SIZE
    return np.take_along_axis(unrotated, places, axis=2)
