"""The block operations equal the naive recipes, on the suites' rows and on random blocks."""

from functools import partial
from itertools import product

import numpy as np
import pytest

import fpconform
from fpconform import InputError, Match
from fpconform.catalog.registry import build_table, find_case, find_profile
from fpconform.catalog.selection import Selection
from fpconform.harness.answers import take
from fpconform.harness.arrays import thin
from fpconform.vectors.coverage import Coverage
from model.probes import in_naive_terms, named, random_codes, seeded, unsigned
from naive import E8M0, F32, NAN, UNSPECIFIED, span
from naive import blocks as naive_blocks
from naive.blocks import E2M1, E4M3, ELEMENTS, RULES, WIDE
from support import one_in
from support.profiles import profile_file

pairs = pytest.mark.parametrize(("wide", "element"), one_in(7, product(WIDE, ELEMENTS)), ids=named)
wides = pytest.mark.parametrize("wide", one_in(3, WIDE), ids=named)


def suite_rows(op, src, dst, most, profile=None):
    case = find_case(op, src.name, dst.name, profile)
    operands = build_table(case, Coverage.EXHAUSTIVE).operands
    rows = thin(np.arange(len(operands["x"])), most)
    return {name: values[rows] for name, values in operands.items()}


def random_blocks(wide, random, rows, size):
    """Each block spans a few binades, anywhere in the format. Some reach Inf and NaN."""
    tops = random.integers(wide.sign, size=(rows, 1))
    sizes = np.maximum(tops - random.integers(8 << wide.mantissa_bits, size=(rows, size)), 0)
    return (sizes + wide.sign * random.integers(2, size=sizes.shape)).astype(unsigned(wide))


def random_tensor_scales(random, rows):
    """Mostly ordinary ones; also any bits, zero, the ends of the range, Inf and NaN."""
    odd = [0, 1, 0x00200000, F32.top, F32.top + 1, F32.top + 2, 0xBF800000]
    ordinary = random.integers(0x38000000, 0x42000000, rows)
    choices = [ordinary, ordinary, random_codes(F32, random, rows), random.choice(odd, rows)]
    return np.choose(random.integers(4, size=rows), choices).astype(np.uint32)


def assert_agrees(op, src, dst, result, recipe, *batches, profile=None):
    """`recipe` takes a row's operands, with a whole block if the result is one for each block."""
    for operands in batches:
        want = fpconform.expected(op, src.name, dst.name, profile=profile, **operands)
        flat = fpconform.Expected(want.bits.ravel(), want.match.ravel(), want.other.ravel())
        rows = list(zip(*(values.tolist() for values in operands.values()), strict=True))
        if want.bits.ndim == 2:
            rows = [(code, *rest) for block, *rest in rows for code in block]
        assert rows
        found = zip(rows, in_naive_terms(result, flat), strict=True)
        wrong = [(row, ours, theirs) for row, ours in found if ours != (theirs := recipe(*row))]
        assert not wrong[:3], f"{len(wrong)} differ; (operands, model, naive)"


@pairs
def test_mx_scale(wide, element):
    blocks = random_blocks(wide, seeded(wide.name, element.name), 20, 32)
    batches = suite_rows("mx.scale.floor", wide, element, 80), {"x": blocks}
    for rule in RULES:

        def recipe(block, rule=rule):
            return naive_blocks.mx_scale(rule, wide, element, block)

        assert_agrees(f"mx.scale.{rule}", wide, element, E8M0, recipe, *batches, profile="torchao")


@pairs
@pytest.mark.parametrize("profile", ["ocp-sat", "mlir"])
def test_mx_quantize(wide, element, profile):
    random = seeded(wide.name, element.name)
    x = random_blocks(wide, random, 20, 32)
    scale = fpconform.expected("mx.scale.floor", wide.name, element.name, x).bits
    x[:, 0], x[:, 1], scale[0] = wide.top + 1 + wide.sign, wide.top + 2, 255
    batches = suite_rows("mx.quantize", wide, element, 20), {"x": x, "scale": scale}

    def recipe(code, scale):
        return naive_blocks.mx_quantize(wide, element, code, scale, profile == "ocp-sat")

    assert_agrees("mx.quantize", wide, element, element, recipe, *batches, profile=profile)


@pairs
def test_mx_dequantize(wide, element):
    random = seeded(wide.name, element.name)
    scale = np.append(random_codes(E8M0, random, 10), random.integers(95, 150, 10))
    blocks = {"x": random_codes(element, random, (20, 32)), "scale": scale}
    batches = suite_rows("mx.dequantize", element, wide, 30), blocks

    def recipe(code, scale):
        return naive_blocks.mx_dequantize(element, wide, code, scale)

    assert_agrees("mx.dequantize", element, wide, wide, recipe, *batches)


@wides
def test_nvfp4_scales(wide):
    random = seeded(wide.name)
    x, tensor_scale = random_blocks(wide, random, 200, 16), random_tensor_scales(random, 200)
    for op, result, recipe, operands in (
        ("nvfp4.tensor_scale", F32, naive_blocks.nvfp4_tensor_scale, {"x": x}),
        ("nvfp4.scale", E4M3, naive_blocks.nvfp4_scale, {"x": x, "tensor_scale": tensor_scale}),
    ):
        batches = suite_rows(op, wide, E2M1, 400), operands
        assert_agrees(op, wide, E2M1, result, lambda *row, do=recipe: do(wide, *row), *batches)


@wides
def test_nvfp4_quantize(wide):
    random = seeded(wide.name)
    x, tensor_scale = random_blocks(wide, random, 80, 16), random_tensor_scales(random, 80)
    own = fpconform.expected("nvfp4.scale", wide.name, "e2m1", x, tensor_scale=tensor_scale).bits
    scale = np.where(np.arange(80) % 2, own, random_codes(E4M3, random, 80))
    scale[:3] = 0, 1, 0x7F
    blocks = {"x": x, "scale": scale, "tensor_scale": tensor_scale}
    batches = suite_rows("nvfp4.quantize", wide, E2M1, 100), blocks

    def recipe(*row):
        return naive_blocks.nvfp4_quantize(wide, *row)

    assert_agrees("nvfp4.quantize", wide, E2M1, E2M1, recipe, *batches)


@wides
def test_nvfp4_dequantize(wide):
    def recipe(*row):
        return naive_blocks.nvfp4_dequantize(wide, *row)

    every = suite_rows("nvfp4.dequantize", E2M1, wide, 256)
    assert_agrees("nvfp4.dequantize", E2M1, wide, wide, recipe, every)
    op = "nvfp4.dequantize.two_level"
    scaled = {name: values[:128:2] for name, values in every.items()}
    scaled["tensor_scale"] = random_tensor_scales(seeded(wide.name), 64)
    assert_agrees(op, E2M1, wide, wide, recipe, suite_rows(op, E2M1, wide, 64), scaled)


@pytest.mark.parametrize(
    ("maximum", "floor_ceil_rceil_even"),
    [
        (4.0, [127, 127, 127, 127]),
        (5.5, [127, 128, 127, 127]),
        (6.5, [127, 128, 128, 127]),
        (7.0, [127, 128, 128, 128]),
    ],
)
def test_the_rules_differ_as_the_manual_says(maximum, floor_ceil_rceil_even):
    x = np.zeros(32, np.float32)
    x[9] = -maximum
    found = [fpconform.expected(f"mx.scale.{rule}", "f32", "e2m1", x) for rule in RULES]
    assert [(each.bits, each.match) for each in found] == [
        (code, Match.EXACT) for code in floor_ceil_rceil_even
    ]


def assert_blocks_agree(op, src, dst, scale_format, recipe, *batches, profile=None):
    for operands in batches:
        want = fpconform.expected(op, src.name, dst.name, profile=profile, **operands)
        scales = in_naive_terms(scale_format, take(want, np.s_[:, 0]))
        rows = zip(*(values.tolist() for values in operands.values()), strict=True)
        for number, row in enumerate(rows):
            elements = in_naive_terms(dst, take(want, np.s_[number, 1:]))
            assert [scales[number], *elements] == recipe(*row), row


SPECIAL_SCALES = [
    ({}, {"zero": span(E8M0, [0, 254]), "nan": UNSPECIFIED, "infinite": UNSPECIFIED}),
    (
        {"zero_block_scale": "one", "nan_block_scale": "zero", "infinite_block_scale": "largest"},
        {"zero": 127, "nan": 0, "infinite": 254},
    ),
    (
        {"zero_block_scale": "zero", "nan_block_scale": "nan", "infinite_block_scale": "nan"},
        {"zero": 0, "nan": NAN, "infinite": NAN},
    ),
    ({"zero_block_scale": "unspecified"}, {"zero": UNSPECIFIED, "nan": UNSPECIFIED}),
]


@pairs
def test_mx_encode(wide, element):
    blocks = random_blocks(wide, seeded(wide.name, element.name), 10, 32)
    for rule in RULES:
        op, recipe = f"mx.encode.{rule}", partial(naive_blocks.mx_encode, rule, wide, element)
        batches = suite_rows(op, wide, element, 15), {"x": blocks}
        assert_blocks_agree(op, wide, element, E8M0, recipe, *batches, profile="torchao")


@pytest.mark.parametrize(("switches", "scales"), SPECIAL_SCALES)
def test_switches_give_the_scales_of_zero_nan_and_infinite_blocks(tmp_path, switches, scales):
    x = np.array([[0, -0.0], [1, np.nan], [-np.inf, 2.0**127], [np.inf, np.nan]], np.float32)
    blocks = {"x": np.tile(x, 16).view(np.uint32)}
    profile = profile_file(tmp_path, E2M1.name, switches)
    recipe = partial(naive_blocks.mx_encode, "floor", F32, E2M1, **scales)
    assert_blocks_agree("mx.encode.floor", F32, E2M1, E8M0, recipe, blocks, profile=profile)


def test_the_switches_give_nvfp4_scales_too(tmp_path):
    x = np.array([0, np.nan, np.inf], np.float32)[:, None].repeat(16, axis=1)
    profile = profile_file(tmp_path, E2M1.name, SPECIAL_SCALES[1][0], extends="nvfp4")
    options = {"profile": profile, "tensor_scale": np.float32(3)}
    want = fpconform.expected("nvfp4.encode", "f32", "e2m1", x, **options)
    assert want.bits[:, :2].tolist() == [[0x38, 0], [0, 0], [0x7E, 7]]


@pytest.mark.parametrize(
    ("switches", "x", "without", "code"),
    [
        ({"signed_zero": False}, -0.0, 0x8, 0x0),
        ({"flush_inputs": True}, 2.0**-127, 0x2, 0x0),
        ({"flush_outputs": "after_rounding"}, 2.0**-128, 0x1, 0x0),
    ],
)
def test_nvfp4_obeys_the_switches_of_its_elements(tmp_path, switches, x, without, code):
    def element(profile):
        scales = {"scale": 0x30, "tensor_scale": np.float32(2.0**-126)}
        block = np.full(16, x, np.float32)
        want = fpconform.expected("nvfp4.quantize", "f32", "e2m1", block, profile=profile, **scales)
        return want.bits[0], want.match[0]

    assert element("ocp") == (without, Match.EXACT)
    assert element(profile_file(tmp_path, E2M1.name, switches)) == (code, Match.EXACT)


@wides
@pytest.mark.parametrize(
    ("profile", "recipe"),
    [("torchao", naive_blocks.nvfp4_encode), ("nvfp4", naive_blocks.any_encode)],
)
def test_nvfp4_encode(wide, profile, recipe):
    random = seeded(wide.name)
    blocks = {
        "x": random_blocks(wide, random, 40, 16),
        "tensor_scale": random_tensor_scales(random, 40),
    }
    batches = suite_rows("nvfp4.encode", wide, E2M1, 120, profile), blocks
    assert_blocks_agree(
        "nvfp4.encode", wide, E2M1, E4M3, partial(recipe, wide), *batches, profile=profile
    )


@wides
def test_the_steps_of_nvfp4_in_any_order(wide):
    for op, src, dst, result, recipe in (
        ("nvfp4.tensor_scale", wide, E2M1, F32, naive_blocks.any_tensor_scale),
        ("nvfp4.scale", wide, E2M1, E4M3, naive_blocks.any_scale),
        ("nvfp4.quantize", wide, E2M1, E2M1, naive_blocks.any_quantize),
        ("nvfp4.dequantize.two_level", E2M1, wide, wide, naive_blocks.any_dequantize),
    ):
        rows = suite_rows(op, src, dst, 100, "torchao")
        assert_agrees(op, src, dst, result, partial(recipe, wide), rows, profile="nvfp4")


def test_a_backends_own_profile_counts_only_if_it_is_one_of_nvfp4():
    def profiles(declared):
        selected = Selection(op=("nvfp4.scale", "nvfp4.encode"), src=("f32",))
        return [each.case.profile.name for each in selected.cases([find_profile(declared)])]

    assert profiles("ocp") == ["torchao", "nvfp4"]
    assert profiles("nvfp4") == ["nvfp4", "nvfp4"]
    assert profiles("torchao") == ["torchao", "torchao"]


def test_only_the_two_level_operations_default_to_torchao():
    assert find_case("nvfp4.dequantize", "e2m1", "f32").profile.name == "ocp"
    assert find_case("nvfp4.dequantize.two_level", "e2m1", "f32").profile.name == "torchao"
    for op in ("nvfp4.tensor_scale", "nvfp4.scale", "nvfp4.quantize"):
        assert find_case(op, "f32", "e2m1").profile.name == "torchao"


def test_refuses_other_block_sizes_and_formats():
    with pytest.raises(InputError, match=r"shape \(rows, 32\)"):
        fpconform.expected("mx.scale.floor", "f32", "e2m1", np.zeros((2, 16), np.float32))
    with pytest.raises(InputError, match="does not convert f32 to f8E4M3FNUZ"):
        find_case("mx.quantize", "f32", "f8E4M3FNUZ")
