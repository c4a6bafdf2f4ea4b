"""Chooses inputs under an f32 scale that counts with its whole value, as in per-tensor FP8.

Kernels divide or multiply by a reciprocal, mostly in f32. Inputs on which that could matter are
left out.
"""

from dataclasses import replace

import numpy as np

from fpconform.harness.answers import Expected, Match, differ
from fpconform.harness.arrays import Bits, Mask, thin
from fpconform.model.conversion import Conversion, rounded
from fpconform.model.exact import Exact, decode, is_power_of_two, times
from fpconform.model.formats import F32
from fpconform.model.grid import grid_inputs, half_steps, with_signs
from fpconform.model.policy.choices import Scaling
from fpconform.model.rounding import locate
from fpconform.model.tolerance import ULPS, within_ulps
from fpconform.vectors import magnitudes
from fpconform.vectors.coverage import Coverage

# 3; powers of two, which alone test ties; the scales of E4M3 tensors whose maxima are 1 and 100;
# a tenth; and both ends of a binade.
_SCALES = np.array([3, 1, 2**-7, 1 / 448, 100 / 448, 0.1, 1 + 2**-23, 2 - 2**-23], np.float32)
_SCALE_COUNTS = {Coverage.EDGES: 2, Coverage.SMOKE: 4, Coverage.EXHAUSTIVE: len(_SCALES)}
_SMOKE_POINTS = 32


def real_scaled(conversion: Conversion, coverage: Coverage) -> dict[str, Bits]:
    scales = _SCALES[: _SCALE_COUNTS[coverage]].view(np.uint32)
    source = conversion.source
    if source.is_narrow:
        x: Bits = np.tile(source.every_code(), (len(scales), 1))
    else:
        specials = np.tile(magnitudes.specials(source), (len(scales), 1))
        x = with_signs(source, np.hstack([_near_grid(conversion, scales, coverage), specials]))
    rows = {"x": x.ravel(), "scale": scales.repeat(x.size // len(scales))}
    clear = _is_clear(conversion, **rows)
    return {name: values[clear] for name, values in rows.items()}


def _near_grid(conversion: Conversion, scales: Bits, coverage: Coverage) -> Bits:
    """The target's values and midpoints times each scale, and their neighbours near and far."""
    source, target = conversion.source, conversion.target
    points = magnitudes.range_ends(F32, target, magnitudes.UNSCALED, subnormals=True)[0]
    if coverage is not Coverage.EDGES:
        grid = grid_inputs(F32, target, half_steps(target), magnitudes.UNSCALED)[0]
        if coverage is Coverage.SMOKE:
            grid = thin(grid, _SMOKE_POINTS)
        points = np.append(points, grid)
    products = times(
        decode(F32, np.tile(points, len(scales))), decode(F32, scales.repeat(len(points)))
    )
    near = locate(products, source).below.astype(np.int64).reshape(len(scales), -1)
    # A product's ulp may be half its quotient's.
    far = (2 * ULPS + 4) << max(source.mantissa_bits - F32.mantissa_bits, 0)
    offsets = (-1, 0, 1) if source.bits < F32.bits else (-far, -1, 0, 1, far)
    moved = np.hstack([near + offset for offset in offsets])
    return np.clip(moved, 0, source.largest).astype(source.dtype)


def _is_clear(conversion: Conversion, x: Bits, scale: Bits) -> Mask:
    """Whether the answer is the same however f32 arithmetic reaches it."""
    policy = replace(conversion.policy, scaling=Scaling.EXACT, signed_zero=True)
    exact = replace(conversion, policy=policy)
    value = exact.value(x, scale)
    if conversion.source.is_narrow:
        return ~differ(exact.encode(value), exact.encode(rounded(value, F32)))

    def numbers(value: Exact) -> Expected:
        """Released tables keep the rows that may be either a number or NaN."""
        answer = exact.encode(value)
        answer.match[answer.match == Match.ANY_NAN] = Match.UNSPECIFIED
        return answer

    clear: Mask = within_ulps(value, numbers).match != Match.EITHER
    return clear | is_power_of_two(decode(F32, scale))
