"""Chooses the inputs for the conversion of one element. docs/reference/suites.md lists them."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from fpconform.harness.arrays import Bits, Operands, distinct, run_starts, thin
from fpconform.model.conversion import Conversion
from fpconform.model.decision import seed_field
from fpconform.model.formats import F8E8M0FNU, F32, Format
from fpconform.model.grid import UNIT_SCALE, with_signs
from fpconform.model.policy.choices import AS_DROPPED, SeedRule
from fpconform.model.rounding import SEED_BITS, Rounding, locate
from fpconform.model.steps import step_table
from fpconform.vectors import magnitudes
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.real_scales import real_scaled

_EDGE_SCALES = (0, 254, 255)
_SCALES = {
    Coverage.EDGES: (0, UNIT_SCALE, 254, 255),
    Coverage.SMOKE: (0, UNIT_SCALE - 3, UNIT_SCALE, 254, 255),
    Coverage.EXHAUSTIVE: range(256),
}
# Both ends of f32's range and of f16's, and the middle.
_FLOAT_SCALE_EXPONENTS = (0, 1, 102, 103, 113, 124, 126, 127, 128, 142, 143, 253, 254, 255)
_SMOKE_MAGNITUDES = 64


def scale_codes(coverage: Coverage) -> Bits:
    return np.array(_SCALES[coverage], np.uint8)


def element_inputs(conversion: Conversion, coverage: Coverage) -> Operands:
    """Distinct rows of `x` and, where the conversion has them, `scale` and `seed`."""
    return {name: column.copy() for name, column in _distinct_rows(conversion, coverage).items()}


@lru_cache(maxsize=4)  # The indices of an instruction follow each other.
def _distinct_rows(conversion: Conversion, coverage: Coverage) -> Operands:
    if not conversion.is_scaled:
        columns = {"x": _unscaled(conversion, coverage)}
        if _has_own_seed_field(conversion):
            single = magnitudes.dropped_bits(conversion.source, conversion.target)
            columns["x"] = np.append(columns["x"], with_signs(conversion.source, single))
    elif conversion.scale_format == F8E8M0FNU:
        columns = _scaled(conversion, coverage, scale_codes(coverage))
    elif conversion.has_real_scale:
        columns = real_scaled(conversion, coverage)
    else:
        columns = _float_scaled(conversion, coverage)
    if conversion.is_stochastic:
        columns = _seeded(conversion, columns)
    # Sorted with x changing fastest, so that neighbouring failures form intervals.
    order = np.lexsort([columns[name] for name in ("x", "seed", "scale") if name in columns])
    order = order[run_starts(*(column[order] for column in columns.values()))]
    return {name: column[order] for name, column in columns.items()}


def edge_inputs(source: Format, target: Format) -> Bits:
    """NaN, Inf, zero, and what is subnormal in either format or overflows the target."""
    parts = [magnitudes.specials(source)]
    if target.bits < F32.bits:  # From f32 up, the target holds every narrow value.
        scales = magnitudes.UNSCALED
        parts.append(magnitudes.range_ends(source, target, scales, subnormals=target.is_narrow)[0])
    if source.is_narrow:
        parts.append(np.arange(1 << source.mantissa_bits, dtype=source.dtype))
    return distinct(with_signs(source, np.concatenate(parts)))


def _unscaled(conversion: Conversion, coverage: Coverage) -> Bits:
    source, target = conversion.source, conversion.target
    if not (source.is_float and target.is_float):
        return _integer_cast(conversion, coverage)
    edges = edge_inputs(source, target)
    if coverage is Coverage.EDGES:
        return edges
    if source.is_narrow or (source.bits <= 16 and coverage is Coverage.EXHAUSTIVE):
        return source.every_code()
    parts = [magnitudes.grid(source, target)]
    if conversion.is_stochastic:
        parts.append(magnitudes.quarters(source, target))
    if coverage is Coverage.SMOKE:
        parts = [thin(np.concatenate(parts), _SMOKE_MAGNITUDES)]
    else:
        parts.append(magnitudes.sticky_bits(source, target, conversion.rounding))
        parts.append(magnitudes.exponents(source))
    return distinct(np.concatenate([edges, with_signs(source, np.concatenate(parts))]))


def _integer_cast(conversion: Conversion, coverage: Coverage) -> Bits:
    source, target = conversion.source, conversion.target
    if source.bits <= (16 if coverage is Coverage.EXHAUSTIVE else 8):
        return source.every_code()
    ends = magnitudes.range_ends(source, target, magnitudes.UNSCALED, subnormals=True)[0]
    parts = [ends, magnitudes.powers(source)]
    if coverage is Coverage.SMOKE:
        parts.append(thin(magnitudes.grid(source, target), _SMOKE_MAGNITUDES))
    if coverage is Coverage.EXHAUSTIVE:
        parts.append(magnitudes.grid(source, target))
        parts.append(magnitudes.sticky_bits(source, target, conversion.rounding))
    # Negated, they are large unsigned numbers, so both operations get them.
    return distinct(with_signs(source, np.concatenate(parts)))


def _scaled(conversion: Conversion, coverage: Coverage, scales: Bits) -> dict[str, Bits]:
    source, target = conversion.source, conversion.target
    if source.is_narrow:
        x = np.tile(source.every_code(), (len(scales), 1))
        scale = np.repeat(scales, x.shape[1])
        wanted = np.isin(x.ravel(), edge_inputs(source, target)) | np.isin(scale, _EDGE_SCALES)
        wanted |= coverage is not Coverage.EDGES
        return {"x": x.ravel()[wanted], "scale": scale[wanted]}

    inputs, their_scales = [], []
    # Every coverage holds the rows of `edges`, so that a wider one never misses what it finds.
    for some, subnormals in ((scales, False), (scale_codes(Coverage.EDGES), True)):
        ends = magnitudes.range_ends(source, target, some, subnormals=subnormals)
        specials = np.tile(magnitudes.specials(source), (len(some), 1))
        x = with_signs(source, np.hstack([ends, specials]))
        inputs.append(x.ravel())
        their_scales.append(np.repeat(some, x.shape[1]))
    if coverage is not Coverage.EDGES:
        own = replace(conversion, scale_format=F8E8M0FNU, rounding=_step_rounding(conversion))
        steps = step_table(own, scales)
        rows = np.arange(len(steps.first))
        if coverage is Coverage.SMOKE:
            rows = thin(rows, _SMOKE_MAGNITUDES)
        inputs += [steps.first[rows], steps.last[rows]]
        their_scales += [steps.scale[rows]] * 2
    return {"x": np.concatenate(inputs), "scale": np.concatenate(their_scales)}


def _step_rounding(conversion: Conversion) -> Rounding:
    """Stochastic rounding has no steps. Seeds matter most at the ends of nearest-even's steps."""
    return Rounding.NEAREST_EVEN if conversion.is_stochastic else conversion.rounding


def _float_scaled(conversion: Conversion, coverage: Coverage) -> dict[str, Bits]:
    """The inputs of an E8M0 scale, under each f32 scale that has it as its exponent field."""
    half = 1 << (F32.mantissa_bits - 1)  # Under exponent 0 this is 2^-127; under 255, NaN.
    exponents, rest = scale_codes(coverage), [0, half]
    if coverage is Coverage.EXHAUSTIVE:
        exponents = np.array(_FLOAT_SCALE_EXPONENTS, np.uint8)
        rest += [1, 2 * half - 1, F32.sign_mask]
    columns = _scaled(conversion, coverage, exponents)
    fields = columns["scale"].astype(np.uint32) << F32.mantissa_bits
    scale = np.concatenate([fields | bits for bits in rest])
    return {"x": np.tile(columns["x"], len(rest)), "scale": scale}


def _has_own_seed_field(conversion: Conversion) -> bool:
    """Whether the seed rule is none of the first release's, whose cases keep their inputs."""
    policy = conversion.policy
    is_own = policy.seed_rule is SeedRule.LOW_BITS or policy.seed_bits != AS_DROPPED
    return conversion.is_stochastic and is_own


def _seeded(conversion: Conversion, columns: dict[str, Bits]) -> dict[str, Bits]:
    """Seeds 0 and all ones, the least seed that rounds away from zero, and the one before it."""
    all_ones = (1 << SEED_BITS) - 1
    position = locate(conversion.value(**columns), conversion.target)
    field = seed_field(conversion.target, conversion.policy)
    threshold = np.minimum(field.threshold(position), all_ones).astype(np.uint32)
    before = np.where(position.fraction != 0, threshold - 1, 0)
    seeds = [np.zeros_like(before), before, threshold, np.full_like(before, all_ones)]
    if _has_own_seed_field(conversion):
        # The other bits of the seed must not count, whether they are clear or set.
        seeds += [seed & field.mask for seed in (before, threshold)]
        seeds += [seed | (all_ones ^ field.mask) for seed in (before, threshold)]
    repeated = {name: np.tile(column, len(seeds)) for name, column in columns.items()}
    return repeated | {"seed": np.concatenate(seeds)}
