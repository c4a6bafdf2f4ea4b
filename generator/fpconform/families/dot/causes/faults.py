"""The faults that kernels are known to have, apart from those of scales."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fpconform.families.dot.causes.kernels import (
    TILES_OF_ROWS,
    Fault,
    ReadSide,
    multiply,
    narrowed,
    on_each_side,
    on_side,
    read_from,
    reordered,
    round_up,
    rounded_to,
)
from fpconform.families.dot.causes.scale_faults import scale_faults
from fpconform.families.dot.factors import code_values
from fpconform.harness.arrays import Reals, Rows
from fpconform.model.cases import Case
from fpconform.model.decimals import float_value
from fpconform.model.formats import BF16, F16, NARROW, Format

_TILES_OF_K = (2, 4, 8, 16, 32, 64, 128, 256, 512)
_BLOCK_SIZES = (16, 32)
_ALIGNMENTS = (16, 32, 64, 128)


def likely_faults(case: Case) -> Iterator[Fault]:
    """The faults to try, with the likeliest first."""
    yield Fault("every result is zero", store=np.zeros_like)
    yield Fault("every result is NaN", store=partial(np.full_like, fill_value=np.nan))
    yield from _lost_terms()
    yield from _wrong_orders()
    if "scale" in case.layout.operands:
        yield from scale_faults(case)
    yield from _wrong_strides()
    yield from _wrong_formats(case)
    yield from _wrong_stores(case)
    yield from _narrow_arithmetic()


def _lost_terms() -> Iterator[Fault]:
    for tile in _TILES_OF_K:
        text = f"K tail dropped: the terms past the last multiple of {tile} are lost"
        yield Fault(text, add=partial(_whole_tiles_of_terms, tile))
    for tile in _TILES_OF_K:
        if tile >= min(_BLOCK_SIZES):
            yield Fault(f"only the first {tile} terms count", add=partial(_terms_before, tile))
    for block in _BLOCK_SIZES:
        text = f"K tail dropped: the last {block} terms are lost"
        yield Fault(text, add=partial(_terms_before, -block))
    for tile in (*TILES_OF_ROWS, 256):
        for axis, name in enumerate("MN"):
            text = f"{name} tail dropped: the results past the last multiple of {tile} are zero"
            yield Fault(text, store=partial(_whole_tiles, axis, tile))


def _terms_before(stop: int, x: Reals, y: Reals) -> Reals:
    """A negative `stop` counts from the end."""
    return multiply(x[:, :stop], y[:, :stop])


def _whole_tiles_of_terms(tile: int, x: Reals, y: Reals) -> Reals:
    return _terms_before(x.shape[1] // tile * tile, x, y)


def _whole_tiles(axis: int, tile: int, sums: Reals) -> Reals:
    results = sums.copy()
    results.swapaxes(0, axis)[results.shape[axis] // tile * tile :] = 0
    return results


def _wrong_orders() -> Iterator[Fault]:
    """Wrong orders of x's elements. A wrong order in y acts as its inverse does in x."""

    def fault(text: str, order: Callable[[Rows], Rows]) -> Fault:
        return on_side("x", text, lambda side: replace(side, codes=reordered(side.codes, order)))

    ggml = "ggml's nibble order: one side has elements j and j + 16 in a byte"
    yield fault("swapped nibbles: one side's element k is read as element k ^ 1", lambda k: k ^ 1)
    yield fault(ggml, lambda k: k // 32 * 32 + k % 16 * 2 + k % 32 // 16)
    yield fault(ggml, lambda k: k // 32 * 32 + k % 32 // 2 + k % 2 * 16)
    for distance in (2, 3, 4, 8, 16):
        text = f"swapped elements: one side's element k is read as element k ^ {distance}"
        yield fault(text, partial(np.bitwise_xor, distance))


def _wrong_strides() -> Iterator[Fault]:
    for size in _ALIGNMENTS:
        strides = {
            f"has its rows read at K rounded up to {size}": _padded_rows,
            f"has its rows read {size} elements apart": _fixed_rows,
            f"has its first {size} rows read for every tile": _first_tile,
            f"has its tiles of {size} rows read one row apart": _tiles_a_row_apart,
        }
        for text, starts in strides.items():
            change = partial(_rows_from, partial(starts, size))
            yield from on_each_side(f"wrong stride: {{side}} {text}", change)
        text = f"wrong stride: the result has its rows stored at N rounded up to {size}"
        yield Fault(text, store=partial(_stored_with_padding, size))


def _rows_from(starts: Callable[[Rows, int], Rows], side: ReadSide) -> ReadSide:
    rows, length = side.codes.shape
    codes, stray = read_from(side.codes, starts(np.arange(rows), length), length)
    return replace(side, codes=codes, stray=stray)


def _padded_rows(multiple: int, rows: Rows, length: int) -> Rows:
    return rows * round_up(length, multiple)


def _fixed_rows(stride: int, rows: Rows, length: int) -> Rows:
    return rows * stride


def _first_tile(tile: int, rows: Rows, length: int) -> Rows:
    return rows % tile * length


def _tiles_a_row_apart(tile: int, rows: Rows, length: int) -> Rows:
    return (rows // tile + rows % tile) * length


def _stored_with_padding(multiple: int, sums: Reals) -> Reals:
    rows, columns = sums.shape
    memory = np.zeros((rows, round_up(columns, multiple)))
    memory[:, :columns] = sums
    return memory.ravel()[: sums.size].reshape(sums.shape)


def _look_alikes(source: Format) -> Iterator[Format]:
    return (kind for kind in NARROW if kind.bits == source.bits and kind.signed and kind != source)


def _wrong_formats(case: Case) -> Iterator[Fault]:
    assert case.second_source
    sources = {"x": case.source, "y": case.second_source}
    if case.source == case.second_source:
        sources["each side"] = case.source
    for side, source in sources.items():
        for other in _look_alikes(source):
            text = f"wrong format: {{side}} is read as {other.name}"
            yield on_side(side, text, partial(replace, values=code_values(other)))


def _wrong_stores(case: Case) -> Iterator[Fault]:
    target = case.target
    largest, least_normal = float_value(target, target.largest), 2.0**target.least_exponent

    def saturated(sums: Reals) -> Reals:
        return np.clip(sums, -largest, largest)

    truncated = partial(rounded_to, target, to_whole=np.trunc)
    truncation = f"truncation: the sum is rounded toward zero into {target.name}"
    stores: list[tuple[str, Callable[[Reals], Reals]]] = [
        (truncation, truncated),
        (truncation, lambda sums: np.where(np.isinf(sums), sums, truncated(saturated(sums)))),
        (
            f"ties away: the sum is rounded to nearest, away from zero, into {target.name}",
            partial(rounded_to, target, to_whole=_ties_away),
        ),
        ("overflow policy: the result saturates", saturated),
        (
            "overflow policy: a finite result saturates",
            lambda sums: np.where(np.isinf(sums), sums, saturated(sums)),
        ),
        (
            "subnormal results flushed to zero",
            lambda sums: np.where(np.abs(sums) < least_normal, 0, sums),
        ),
        (
            "swapped results: column n is stored as column n ^ 1",
            partial(reordered, order=lambda n: n ^ 1),
        ),
    ]
    yield from (Fault(text, store=store) for text, store in stores)
    for other in _look_alikes(target):
        text = f"wrong format: the result is stored as {other.name}"
        yield Fault(text, store=partial(_stored_as, case, other))


def _ties_away(values: Reals) -> Reals:
    return np.trunc(values + np.copysign(0.5, values))


def _stored_as(case: Case, other: Format, sums: Reals) -> Reals:
    """The sums stored in `other` and read back. NaN stays, since a kernel chooses its code."""
    misread = code_values(case.target)[narrowed(case, other, sums).bits].reshape(sums.shape)
    return np.where(np.isnan(sums), sums, misread)


def _narrow_arithmetic() -> Iterator[Fault]:
    for kind in (BF16, F16):
        narrow = f"narrow accumulator: the sum is rounded to {kind.name}"
        yield Fault(narrow, store=partial(rounded_to, kind), only_rounds=True)
        text = f"scaled elements are rounded to {kind.name}"
        yield Fault(text, add=partial(_rounded_factors, kind), only_rounds=True)
        for terms in (64, 32, 16, 1):
            yield Fault(narrow, add=partial(_added_in, kind, terms), only_rounds=True)


def _rounded_factors(kind: Format, x: Reals, y: Reals) -> Reals:
    return multiply(rounded_to(kind, x), rounded_to(kind, y))


def _added_in(kind: Format, terms: int, x: Reals, y: Reals) -> Reals:
    """The sum is rounded after each group of `terms`."""
    total = np.zeros((len(x), len(y)))
    for start in range(0, x.shape[1], terms):
        group = slice(start, start + terms)
        total = rounded_to(kind, total + multiply(x[:, group], y[:, group]))
    return total
