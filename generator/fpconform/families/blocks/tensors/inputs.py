"""Chooses the calls of a tensor operation. docs/families/tensors.md says what each is for."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fpconform.families.blocks.inputs.choice import block_inputs
from fpconform.families.blocks.nvfp4 import LARGEST_PRODUCT
from fpconform.families.blocks.profiles import ANY_QUANTISER
from fpconform.families.blocks.switches import BlockSwitches, Fp8Scale
from fpconform.families.blocks.tensors.fp8 import GREATEST_FLOOR
from fpconform.families.blocks.tensors.operations import Quantize, operation_of
from fpconform.families.blocks.tensors.recipes import TENSOR_OPERATIONS, Blockwise
from fpconform.families.blocks.tensors.tiling import TILE, WHOLE, Size
from fpconform.families.blocks.tensors.weights import weights, with_maxima
from fpconform.harness.answers import Match
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case
from fpconform.model.decimals import float_value, floats
from fpconform.model.exact import decode
from fpconform.model.formats import F32, F64, Format
from fpconform.model.rounding import locate
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.dice import Dice, nearest

# A kernel that needs multiples of 128, of 32 or of 16, along K or both ways, keeps some of each
# kind. Five blocks along K are one more than a swizzled tile has.
_ALIGNED = ((384, 640), (128, 256))
_WHOLE_BLOCKS = (
    (261, 384),
    (130, 160),
    (64, 384),
    (32, 256),
    (16, 384),
    (7, 384),
    (1, 640),
    (4, 1024),
    (3, 4224),
    (1030, 32),
)
_SHORT_LAST_BLOCKS = ((260, 296), (6, 48), (1, 40), (5, 33), (3, 7))
_SHAPES = {
    Coverage.EDGES: ((6, 48),),
    Coverage.SMOKE: ((128, 256), (130, 160), (1, 384), (6, 48)),
    Coverage.EXHAUSTIVE: (*_ALIGNED, *_WHOLE_BLOCKS, *_SHORT_LAST_BLOCKS),
}

_AGAIN = ((256, 256), (128, 384), (384, 128), (130, 160), (1030, 32), (3, 4224))
"""More shapes for the recipe with one scale, whose one maximum is here not the last element."""

_CLEARANCE = 2.0**-18  # The distance from a threshold: a little over a right kernel's error.
_FEWEST_MAXIMA = {Coverage.EDGES: 2, Coverage.SMOKE: 3, Coverage.EXHAUSTIVE: 10}
_EXPONENTS = range(-8, 15)  # Within f16's range, and over any floor.
_CODES_PER_ROW = 129  # Odd, so that a code meets many columns.
_EXACT_SCALES = ANY_QUANTISER.with_switches(BlockSwitches(fp8_scale=Fp8Scale.NEAREST, least_amax=0))


def tensor_inputs(case: Case, coverage: Coverage) -> list[Operands]:
    operation = operation_of(case)
    quantises = isinstance(operation, Quantize)
    wide = case if quantises else _quantising(case)
    shapes = _SHAPES[coverage]
    calls = [_weights(wide, size, seed, at_end=True) for seed, size in enumerate(shapes)]
    if operation.tiling == WHOLE and quantises and coverage is Coverage.EXHAUSTIVE:
        calls += [_weights(wide, size, seed) for seed, size in enumerate(_AGAIN, len(shapes) + 1)]
    calls.append({**calls[0], "x": np.zeros((TILE, TILE), wide.source.dtype)})
    if not quantises:
        calls = [_quantised(wide, call) for call in calls]

    if isinstance(operation.recipe, Blockwise):
        return [*calls, *_block_tables(operation.recipe.row_case(case), coverage)]
    thresholds = list(_fp8_thresholds(wide, coverage))
    if quantises:
        return [*calls, *thresholds, *_not_finite(case)]
    return [*calls, *(_with_every_code(_quantised(wide, call)) for call in thresholds)]


def _quantising(case: Case) -> Case:
    """The case whose answers a dequantiser gets."""
    dequantize = operation_of(case)
    quantize = next(
        operation
        for operation in TENSOR_OPERATIONS
        if isinstance(operation, Quantize)
        and (operation.recipe, operation.tiling) == (dequantize.recipe, dequantize.tiling)
    )
    return replace(case, operation=quantize, source=F32, target=case.source, profile=_EXACT_SCALES)


def _quantised(case: Case, call: Operands) -> Operands:
    codes, scales = case.answers(call)
    return {**call, "x": codes.bits, "scale": scales.bits}


def _weights(case: Case, size: Size, seed: int, *, at_end: bool = False) -> Operands:
    operation, dice = operation_of(case), Dice(seed)
    x = weights(case.source, operation.tiling, size, dice, at_end=at_end)
    if not operation.recipe.has_tensor_scale:
        return {"x": x}
    # Every second tensor scale is not the tensor's own, as after calibration on other tensors.
    maximum = float_value(case.source, int((x & case.source.magnitude_mask).max()))
    factor = dice.mantissas((1, 1)) if seed % 2 else np.ones((1, 1))
    return {"x": x, "tensor_scale": nearest(F32, factor * maximum / LARGEST_PRODUCT)}


def _block_tables(case: Case, coverage: Coverage) -> Iterator[Operands]:
    """The blocks of a block operation's own table, in one call for each tensor scale."""
    rows = block_inputs(case, coverage)
    is_wanted = np.ones(len(rows["x"]), np.bool_)
    if case.layout.leading_scale:  # A right quantiser may refuse NaN and Inf.
        is_wanted = case.evaluate(rows).match[:, 0] != Match.UNSPECIFIED
    tensor_scales = rows.get("tensor_scale", np.zeros(len(is_wanted), np.uint32))
    for tensor_scale in dict.fromkeys(tensor_scales.tolist()):
        wanted = np.flatnonzero(is_wanted & (tensor_scales == tensor_scale))
        per_row = TILE // rows["x"].shape[1]
        height = -(-len(wanted) // (TILE * per_row)) * TILE
        # Shuffled, since a table has its blocks in the order of their scales.
        blocks = np.resize(wanted[np.argsort(Dice(0).words(wanted.shape))], (height, per_row))
        call = {name: values[blocks].reshape(height, -1) for name, values in rows.items()}
        if "tensor_scale" in call:
            call["tensor_scale"] = call["tensor_scale"][:1, :1]
        yield call


def _fp8_thresholds(case: Case, coverage: Coverage) -> Iterator[Operands]:
    """Elements on both sides of every threshold, under maxima of many mantissas and exponents."""
    source, tiling, dice = case.source, operation_of(case).tiling, Dice(len(_SHAPES[coverage]))
    size = (TILE, 2 * TILE) if tiling.rows == 1 else (TILE, TILE)
    blocks = tiling.blocks(size)
    count = (-(-_FEWEST_MAXIMA[coverage] // (blocks[0] * blocks[1])), *blocks)
    exponents = _EXPONENTS.start + dice.under(len(_EXPONENTS), count)
    values = np.ldexp(dice.mantissas(count), exponents.astype(np.int32))
    maxima = nearest(source, values)
    landmarks = _landmarks(source, case.target)[: maxima.size]
    maxima.flat[: len(landmarks)] = landmarks

    grid = floats(decode(case.target, np.arange(case.target.largest + 1, dtype=np.uint8)))
    thresholds = (grid[:-1] + grid[1:]) / 2 / grid[-1]
    which, is_above = np.divmod(np.resize(np.arange(2 * len(thresholds)), size), 2)
    shares = thresholds[which] * np.where(is_above, 1 + _CLEARANCE, 1 - _CLEARANCE)
    for of_call in maxima:
        tops = tiling.per_element(of_call, size).ravel()
        points = decode(F64, (shares.ravel() * floats(decode(source, tops))).view(np.uint64))
        sizes = np.minimum(locate(points, source).below.astype(np.int64) + is_above.ravel(), tops)
        x = (sizes.reshape(size) | dice.under(2, size) * source.sign_mask).astype(source.dtype)
        yield {"x": with_maxima(source, tiling, x, of_call, dice, at_end=False)}


def _landmarks(source: Format, element: Format) -> Bits:
    """Maxima at the usual floors, at the source's top, and where a scale is a power of two."""
    largest = float_value(element, element.largest)
    top = min(float_value(source, source.largest), 1.3 * 2.0**100)
    values = [GREATEST_FLOOR, 3e-5, top, largest, largest / 8, 7e-4, 1e-13]
    maxima = nearest(source, np.array(values))
    maxima[4] += 1  # Just over largest / 8, so that the scale is just over a power of two.
    return maxima


def _not_finite(case: Case) -> Iterator[Operands]:
    """A call with NaN and one with Inf, if the profile gives their blocks a scale."""
    source = case.source
    for seed, code in enumerate((source.canonical_nan, source.largest + 1)):
        maximum = np.array([code], source.dtype)
        if operation_of(case).recipe.scales(case, maximum).match[0] != Match.UNSPECIFIED:
            call = _weights(case, _ALIGNED[1], seed)
            call["x"][1, TILE + 1] = code
            yield call


def _with_every_code(call: Operands) -> Operands:
    rows, columns = np.indices(call["x"].shape)
    return {**call, "x": np.asarray(_CODES_PER_ROW * rows + columns).astype(np.uint8)}
