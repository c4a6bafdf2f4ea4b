"""The answers of tensor operations, against the naive model and the block operations."""

from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import fpconform
import naive
from fpconform import Match
from model.probes import seeded
from naive import FORMATS, Number
from support import slow
from zoo.tensors import BF16, E4M3, TILES, each, maxima

TYPES = {"f16": np.float16, "bf16": BF16, "f32": np.float32}
FP8 = ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"]


def weight(src, shape, spread=6):
    random = seeded(src, str(shape))
    gains = np.exp2(random.integers(-spread, spread + 1, (shape[0], 1)))
    return (random.standard_normal(shape) * gains).astype(TYPES[src])


def profile(folder, text):
    path = folder / "own.toml"
    path.write_text(f'extends = "any-quantiser"\n{text}')
    return path


def quantize(recipe, x, dst="e4m3fn", **more):
    src = next(name for name, dtype in TYPES.items() if dtype == x.dtype)
    return fpconform.expected(f"tensor.quantize.{recipe}", src, dst, x, **more)


def members(answer):
    return [answer.bits.tolist(), answer.match.tolist(), answer.other.tolist()]


@pytest.mark.parametrize(
    ("recipe", "src", "dst"), list(zip(TILES, [*TYPES, "bf16"], FP8, strict=True))
)
def test_fp8_allows_what_exact_fractions_give_and_little_else(recipe, src, dst):
    x, element = weight(src, (130, 131), spread=2), FORMATS[dst]
    want, largest = quantize(f"fp8.{recipe}", x, dst), naive.value(element, element.top)
    amax = maxima(x, *TILES[recipe])
    low, high = (bits.view(np.float32) for bits in (want.bits[1], want.other[1]))
    ratios = np.stack([low, high]).astype(float) * float(largest) / amax
    assert (want.match[1] == Match.WITHIN).all()
    assert ((ratios[0] < 1) & (ratios[1] > 1) & (abs(ratios - 1) < 2.0**-20)).all()

    tops = each(amax, x.shape, *TILES[recipe])
    for row, column in np.ndindex(x[::3, ::2].shape):
        place = (3 * row, 2 * column)
        size = abs(Fraction(float(x[place]))) * largest / Fraction(float(tops[place]))
        near = {
            naive.encode(element, Number(bool(x[place] < 0), size * factor), "ocp-sat")
            for factor in (1 - Fraction(1, 2**19), 1, 1 + Fraction(1, 2**19))
        }
        right = naive.encode(element, Number(bool(x[place] < 0), size), "ocp-sat")
        bits, match, other = (int(own[0][place]) for own in (want.bits, want.match, want.other))
        allowed = {bits} if match == Match.EXACT else {bits, other}
        if match == Match.WITHIN:  # Either zero.
            near |= {0, element.sign}
            allowed |= {0, element.sign}
        assert right in allowed
        assert allowed <= near


@pytest.mark.parametrize(
    ("recipe", "block_op", "dst", "size"),
    [
        ("mx.floor", "mx.encode.floor", "e2m1", 32),
        ("mx.ceil", "mx.encode.ceil", "e3m2", 32),
        ("mx.rceil", "mx.encode.rceil", "e4m3fn", 32),
        ("mx.even", "mx.encode.even", "e5m2", 32),
        ("nvfp4", "nvfp4.encode", "e2m1", 16),
    ],
)
def test_a_tensor_is_its_blocks_with_the_last_filled_with_zeros(recipe, block_op, dst, size):
    x = weight("bf16", (9, 3 * size + 5))
    more = {"profile": "any-quantiser"} | ({"tensor_scale": 0.037} if size == 16 else {})
    padded = np.pad(x, [(0, 0), (0, size - 5)]).reshape(9, 4, size)
    rows, whole = (
        fpconform.expected(block_op, "bf16", dst, padded, **more),
        quantize(recipe, x, dst, **more),
    )
    for name in ("bits", "match", "other"):
        (codes, scales), blocks = getattr(whole, name), getattr(rows, name)
        assert scales.tolist() == blocks[..., 0].tolist()
        assert codes.tolist() == blocks[..., 1:].reshape(9, -1)[:, : x.shape[1]].tolist()


SHORT_CUTS = [
    ("fp8.row", "bf16", "e4m3fn", ""),
    ("fp8.1x128", "f32", "e5m2", 'fp8_scale = "nearest"\nleast_amax = 0'),
    ("nvfp4", "bf16", "e2m1", ""),
    slow("fp8.1x128", "f16", "e4m3fnuz", "flush_inputs = true\nleast_amax = 1e-4"),
    slow("fp8.128x128", "bf16", "e5m2fnuz", 'fp8_scale = "power_of_two"'),
    slow("fp8.tensor", "f32", "e4m3fn", 'signed_zero = false\nflush_outputs = "before_rounding"'),
    slow("nvfp4", "f32", "e2m1", 'nvfp4_arithmetic = "torchao"\nnan_block_scale = "nan"'),
    slow("nvfp4", "f16", "e2m1", 'zero_block_scale = "largest"\ninfinite_block_scale = "one"'),
    slow("mx.rceil", "f32", "e4m3fn", 'infinite_block_scale = "largest"'),
]


@pytest.mark.parametrize(("recipe", "src", "dst", "switches"), SHORT_CUTS)
def test_the_short_cuts_agree_with_the_model(recipe, src, dst, switches, tmp_path, monkeypatch):
    """On the suite's thresholds with their neighbours, and on random bits, there and back."""
    own = profile(tmp_path, switches)
    op, back = f"tensor.quantize.{recipe}", f"tensor.dequantize.{recipe.replace('.rceil', '')}"
    *_, (_, last, _) = fpconform.tables(op=op, src=src, dst=dst, profile=own)
    random, x = seeded(recipe, src), last["x"]
    moved = x + random.integers(-40 if src == "f32" else -1, 2 if src != "f32" else 41, x.shape)
    any_bits = random.integers(0, 1 << 8 * x.itemsize, x.shape) & ~np.uint32(
        random.integers(0, 2, (len(x), 1)) << 8 * x.itemsize - 2
    )
    inputs = [
        x,
        moved.astype(x.dtype),
        any_bits.astype(x.dtype),
        weight(src, x.shape).view(x.dtype),
    ]

    def answers():
        found = []
        for x in inputs:
            want = fpconform.expected(op, src, dst, **{**last, "x": x}, profile=own)
            operands = {**last, "x": want.bits[0], "scale": np.maximum(want.bits[1], want.other[1])}
            values = fpconform.expected(back, dst, src, **operands, profile=own)
            found += [*map(members, want.results), members(values)]
        return found

    found = {}
    for least in (0, 1 << 30):
        for module in ("real", "rising", "scaled"):
            monkeypatch.setattr(f"fpconform.model.tabulated.{module}._WORTHWHILE", least)
        found[least] = answers()
    assert all(fast == exact for fast, exact in zip(*found.values(), strict=True))


@pytest.mark.parametrize("recipe", ["mx.floor", "fp8.tensor", "fp8.row", "fp8.128x128"])
def test_the_size_of_a_window_changes_nothing(recipe, monkeypatch):
    x = weight("bf16", (260, 700))
    whole = quantize(recipe, x)
    tiling = "fpconform.families.blocks.tensors.tiling"
    monkeypatch.setattr(f"{tiling}._WINDOW_OF_MAXIMA", 512)
    monkeypatch.setattr(f"{tiling}.Tiling.windows.__defaults__", (1 << 14,))
    assert list(map(members, quantize(recipe, x).results)) == list(map(members, whole.results))


def row_of(*values):
    return np.float32([values])


def accepts(want, codes, scale):
    verdicts = want.accepts((np.float32([codes]).astype(E4M3), np.float32([[scale]])))
    return [verdicts[0][0].tolist(), bool(verdicts[1].all())]


def test_under_any_floor_only_zeros_and_the_scales_ceiling_are_judged():
    want = quantize("fp8.row", row_of(1e-5, 0))
    assert want.match[0].tolist() == [[Match.UNSPECIFIED, Match.WITHIN]]
    for floor in (1e-5, 1e-4, 2**-9):
        assert accepts(want, [3, -0.0], floor / 448) == [[True, True], True]
    assert accepts(want, [3, np.nan], 1e-4 / 448) == [[True, False], True]
    assert accepts(want, [3, 0], 2**-8 / 448)[1] is False


def test_a_declared_floor_decides_the_scale_and_the_elements(tmp_path):
    want = quantize("fp8.row", row_of(2.5e-5, 0), profile=profile(tmp_path, "least_amax = 1e-4"))
    assert accepts(want, [112, 0], 1e-4 / 448) == [[True, True], True]
    assert accepts(want, [120, 0], 1e-4 / 448)[0] == [False, True]
    assert accepts(want, [448, 0], 2.5e-5 / 448)[1] is False


def test_a_block_of_zeros_takes_any_finite_scale_and_no_other_codes():
    want = quantize("fp8.row", row_of(0, -0.0))
    for scale in (0, 1, 3e38):
        assert accepts(want, [-0.0, 0], scale) == [[True, True], True]
    assert [accepts(want, [0, 0], scale)[1] for scale in (np.nan, np.inf)] == [False, False]
    assert accepts(want, [np.nan, 1], 1)[0] == [False, False]


def test_an_nvfp4_block_of_zeros_must_stay_zeros():
    want = quantize("nvfp4", row_of(0, 0), "e2m1", tensor_scale=1.0)
    assert want.accepts(([[8, 1]], [[0x38]]))[0].tolist() == [[True, False]]


def test_a_wrong_scale_is_its_blocks_only_wrong_result():
    want = quantize("mx.floor", np.ones((1, 40), np.float32), "e2m1")
    codes, scales = want.accepts((np.zeros((1, 40), np.uint8), [[0, 125]]))
    assert scales.tolist() == [[False, True]]
    assert codes.tolist() == [[True] * 32 + [False] * 8]


def test_elements_go_with_the_one_of_two_scales_that_was_chosen():
    want = quantize("nvfp4", row_of(6 * 2.0**-7, 3 * 2.0**-7), "e2m1", tensor_scale=1.0)
    subnormal, clamped = ([[7, 5]], [[0x04]]), ([[5, 3]], [[0x08]])
    assert all(mask.all() for got in (subnormal, clamped) for mask in want.accepts(got))
    assert not want.accepts((subnormal[0], clamped[1]))[0].any()


@pytest.mark.parametrize(("amax", "scale"), [(448, 1), (449, 2), (896, 2), (3, 2.0**-7)])
def test_a_scale_may_be_rounded_up_to_a_power_of_two(amax, scale, tmp_path):
    own = profile(tmp_path, 'fp8_scale = "power_of_two"')
    want = quantize("fp8.tensor", row_of(amax, 17 * scale), profile=own)
    assert want.bits[1].view(np.float32).tolist() == [[scale]]
    assert want.match[1].tolist() == [[Match.EXACT]]
    assert (want.bits[0].view(E4M3)[0, 1], want.match[0][0, 1]) == (16, Match.EXACT)


def test_the_nearest_scale_makes_ties_exact_under_a_power_of_two(tmp_path):
    x = row_of(448, 17)
    assert quantize("fp8.row", x).match[0][0, 1] == Match.EITHER
    strict = quantize("fp8.row", x, profile=profile(tmp_path, 'fp8_scale = "nearest"'))
    assert [match.max() for match in strict.match] == [Match.EXACT, Match.EXACT]


@pytest.mark.parametrize("recipe", TILES)
@pytest.mark.parametrize("dst", TYPES)
def test_fp8_dequantises_to_the_product(recipe, dst):
    x = weight("f32", (130, 260))
    codes, scale = x.astype(ml_dtypes.float8_e5m2), maxima(x, *TILES[recipe]) / np.float32(97)
    want = fpconform.expected(f"tensor.dequantize.fp8.{recipe}", "e5m2", dst, codes, scale=scale)
    product = codes.astype(np.float32) * each(scale, x.shape, *TILES[recipe])
    assert want.accepts(product.astype(TYPES[dst])).all()
    assert (want.match == Match.EXACT).mean() > 0.99


def test_one_scale_for_each_row_or_in_all_needs_no_spare_axes():
    codes = np.ones((2, 3), E4M3)
    for recipe, scale, values in (("row", [2.0, 3.0], [2, 3]), ("tensor", 5.0, [5, 5])):
        want = fpconform.expected(
            f"tensor.dequantize.fp8.{recipe}", "e4m3fn", "f32", codes, scale=scale
        )
        assert want.bits.view(np.float32)[:, 0].tolist() == values
    with pytest.raises(fpconform.InputError, match=r"shape \(2, 1\), not \(3,\)"):
        fpconform.expected("tensor.dequantize.fp8.row", "e4m3fn", "f32", codes, scale=[1.0] * 3)


@pytest.mark.parametrize("value", ["-1", "nan", "1e39", "true", '"low"'])
def test_a_floor_must_be_a_number(value, tmp_path):
    with pytest.raises(fpconform.InputError, match="least_amax must be a finite number"):
        quantize("fp8.row", row_of(1), profile=profile(tmp_path, f"least_amax = {value}"))
