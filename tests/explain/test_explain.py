"""The narrative of `fpconform explain`, held against the naive model."""

import random
import re
import struct
from contextlib import suppress
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import naive
from fpconform.catalog.registry import OPERATIONS, PROFILES, find_case
from fpconform.explain.command import explained
from fpconform.explain.conversion import conversion_lines
from fpconform.explain.reading import read_value
from fpconform.explain.terminal import answer_text
from fpconform.harness.errors import InputError
from fpconform.model.formats import DRAFT, F32, F64, FORMATS
from fpconform.model.numbers import exact_text
from fpconform.model.policy import SWITCHES, Policy
from naive.amd import instructions
from support import fpconform, refusal


def lines(op, src, dst, value, *, profile=None, rounding=None, scale=None, seed=None, operands=()):
    """The text by label."""
    case = find_case(op, src, dst, profile, rounding)
    texts, label = {}, None
    for line in list(explained(case, value, scale, seed, operands))[1:]:
        label = line[:14].strip() or label
        texts[label] = f"{texts.get(label, '')} {line[14:].strip()}".strip()
    return texts


def codes(text):
    return [int(code, 16) for code in re.findall(r"0x\w+", text)]


def draws(count):
    rng = random.Random(5)
    for _ in range(count):
        op = rng.choice(["truncf", "truncf", "scaling_truncf", "scaling_extf", "convert"])
        src = rng.choice(naive.WIDE if op.endswith("truncf") else naive.NARROW)
        targets = naive.WIDE if op == "scaling_extf" else naive.NARROW
        dst = rng.choice([each for each in targets if each is not src])
        scale = rng.randrange(107, 148) if op.startswith("scaling") else None
        x = rng.getrandbits(src.width)
        if op.endswith("truncf"):  # On, between or just beside the target's values.
            code = rng.randrange(dst.top + 1)
            low, high = naive.value(dst, code), naive.value(dst, code + 1)
            size = low + (high - low) * rng.choice([0, 1, 2, 2, 3]) / 4
            size *= Fraction(2) ** ((scale or 127) - 127)
            x = naive.encode(src, naive.Number(False, size))
            x = max(x + rng.choice([-1, 0, 0, 1]), 0) | src.sign * rng.getrandbits(1)
        yield op, src, dst, x, rng.choice(naive.PROFILES), rng.choice(naive.ROUNDINGS), scale


def before_rounding(op, src, dst, x, profile, scale):
    """The number that is rounded into the target."""
    number = naive.decode(src, x)
    if scale is None:
        return number
    factor = naive.decode(naive.E8M0, scale)
    if op == "scaling_extf":
        if profile == "mlir":
            number, factor = naive.held_in(dst, number), naive.held_in(dst, factor)
        return naive.multiply(number, factor)
    if profile != "mlir":
        return naive.multiply(number, naive.reciprocal(factor))
    return naive.held_in(src, naive.multiply(number, naive.reciprocal(naive.held_in(src, factor))))


def test_the_neighbours_and_the_decision_are_the_naive_models(monkeypatch):
    # Each takes dozens of further conversions, and has tests of its own.
    monkeypatch.setattr("fpconform.explain.conversion._clauses", lambda *_: ())
    monkeypatch.setattr("fpconform.explain.terminal.PROFILES", {})
    places = set()
    for op, src, dst, x, profile, rounding, scale in draws(400):
        options = {"profile": profile, "rounding": rounding, "scale": scale and str(scale)}
        texts = lines(op, src.name, dst.name, hex(x), **options)
        want = naive.answer(op, src, dst, x, profile, rounding, scale)
        names = {"any NaN": naive.NAN, "unspecified": naive.UNSPECIFIED}
        assert (codes(texts["result"]) or [names[texts["result"]]]) == [want], texts
        is_exact = texts["rounding"].startswith("none: 0x")
        if not (is_exact or "neighbours" in texts):
            continue
        size = before_rounding(op, src, dst, x, profile, scale).size
        assert scale is None or texts["scaled"].endswith(exact_text(size)), texts
        below, place = naive._locate(dst, *size.as_integer_ratio())
        assert is_exact == (place == "on"), texts
        low, high = naive.value(dst, below), naive.value(dst, below + 1)
        inner = texts.get("neighbours", texts["rounding"]).partition(" and ")[0]
        assert f"{exact_text(low)})" in inner, texts
        if is_exact:
            assert want % dst.sign == below, texts
            continue
        way = exact_text((size - low) / (high - low))
        assert texts["position"] == ("halfway: a tie" if place == "tie" else f"{way} of the way")
        if "does not say" in texts["rounding"]:
            assert want is naive.UNSPECIFIED, texts
            continue
        is_inner = texts["rounding"].endswith(inner)
        places.add((place, is_inner))
        chosen = below if is_inner else below + 1
        if chosen > dst.top:
            assert texts["rounding"].endswith(": overflow")
            assert want in (naive.NAN, naive.UNSPECIFIED) or want % dst.sign >= dst.top, texts
        else:
            assert want % dst.sign == chosen, texts
            assert codes(texts["rounding"]) == [want], texts
    assert places == set(product(("low", "tie", "high"), (True, False)))


def test_the_command_shows_a_tie():
    text = fpconform("explain", "truncf", "f32", "e4m3fn", "-0x1.dp8").stdout
    assert "0xc3e80000: sign 1, exponent 10000111, mantissa 1101000" in text
    assert "0xfe (-448) and -480 (past the largest)" in text
    assert "takes the even code, 0xfe (-448)" in text


@pytest.mark.parametrize(("value", "bits"), [("-inf", "0xff800000"), ("-0", "0x80000000")])
def test_a_negative_value_is_no_option(value, bits):
    text = fpconform("explain", "truncf", "f32", "e5m2", value, "--profile", "ocp-sat").stdout
    assert f"input       {bits}:" in text


def test_decimals_are_read_as_python_reads_them_into_f64():
    rng = random.Random(1)
    for _ in range(300):
        text = (
            f"{rng.choice('+-')}{rng.getrandbits(70)}.{rng.getrandbits(9)}e{rng.randint(-350, 280)}"
        )
        (bits,) = struct.unpack("Q", struct.pack("d", float(text)))
        assert read_value(text, F64) == (bits, Fraction(text) != Fraction(float(text)))


def test_a_decimal_is_rounded_once():
    # Through an f64 this would be the tie 1 + 2^-24, and round down.
    assert read_value("1.000000059604644775390625000001", F32) == (0x3F800001, True)
    assert read_value("1.000000059604644775390625", F32) == (0x3F800000, True)
    assert "cannot hold -0.3" in lines("truncf", "f32", "e2m1", "-0.3")["note"]
    assert "note" not in lines("truncf", "f32", "e2m1", "-0.375")


def test_exact_text_loses_nothing():
    rng = random.Random(2)
    for _ in range(200):
        size = (rng.getrandbits(rng.randint(1, 53)) + 1) * Fraction(2) ** rng.randint(-200, 200)
        whole, _, power = exact_text(size).partition("2^")
        assert Fraction(whole.strip(" *") or 1) * Fraction(2) ** int(power or 0) == size


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ("truncf f16 e2m1 0x10000", {}, "more than f16's 16 bits"),
        ("truncf f16 e2m1 65520", {}, "runs from -65504 to 65504"),
        ("truncf f64 e2m1 1e999999999999", {}, "far beyond"),
        ("truncf f64 e2m1 0x1p-999999999", {}, "far beyond"),
        ("truncf f32 e2m1 -0x10", {}, "not a value"),
        ("truncf f32 e2m1 .", {}, "not a value"),
        ("truncf f32 e2m1 " + "1" * 5000, {}, "characters"),
        ("extf e2m1 f32 nan", {}, "has no NaN"),
        ("extf e4m3fn f32 inf", {}, "has no Inf"),
        ("extf e8m0 f32 0", {}, r"runs from 2\^-127 to 2\^127"),
        ("extf e8m0 f32 -1", {}, "out of range"),
        ("extf e2m1 f32 1", {"scale": "127"}, "takes no scale"),
        ("extf e2m1 f32 1", {"seed": "1"}, "stochastic"),
        *(
            ("scaling_extf e2m1 f32 1", {"scale": scale}, "neither an E8M0 code")
            for scale in ("256", "2^128", "2^-128", "0.5", "-1", "")
        ),
        ("dot e2m1 f32 1", {}, "needs --operand y="),
        ("dot e2m1 f32 1,2,3", {"operands": ["y=1,2"]}, "y: give one value or 3, not 2"),
        ("dot e2m1 f32 1", {"operands": ["y=1", "Y=2"]}, "y is given twice"),
        ("dot e2m1 f32 1", {"operands": ["y"]}, "NAME=VALUE"),
        ("dot e2m1 f32 1", {"operands": ["y=1", "z=1"]}, "unknown operand"),
        ("dot e2m1 f32 1", {"scale": "127"}, "takes no scale"),
        ("mx.dot e2m1 f32 1", {"operands": ["y=1", "y_scale=0.5"]}, "neither an E8M0 code"),
        ("extf e2m1 f32 1", {"operands": ["y=1"]}, "no --operand"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_reason(arguments, options, message):
    with pytest.raises(InputError, match=message):
        lines(*arguments.split(), **options)


def test_a_refusal_is_one_line():
    assert "needs a profile" in refusal("explain", "amdgpu.ext_packed_fp8", "e5m2", "f32", "1")


def test_the_clause_and_the_other_profiles():
    texts = lines("truncf", "f32", "e4m3fnuz", "-inf", profile="onnx-19")
    assert texts["clause"].startswith("infinity = nan")
    assert "opsets 19 to 23" in texts["source"]
    assert "onnx-24," in texts["others"].split("0xff (-240):")[1]
    clamped = lines("truncf", "f32", "e4m3fn", "1000", profile="gfx950-saturate")
    assert clamped["clause"].startswith("clamp_truncf = true")
    assert "set by mx.quantize" in lines("mx.quantize", "f32", "e4m3fn", "500")["clause"]
    assert "e8m0_overflow = unspecified" in lines("truncf", "f32", "e8m0", "3e38")["clause"]
    assert all(SWITCHES[name].subject for name in Policy().settings())


def test_each_step_of_mlirs_recipe():
    texts = lines("scaling_truncf", "f16", "e2m1", "0x1p-24", profile="mlir", scale="2^-25")
    assert texts["scaled"] == "scale in f16: 0 x over that: Inf rounded to f16: Inf"
    assert (texts["result"], texts["others"][:8]) == ("0x7 (6)", "0x4 (2):")
    assert texts["clause"].count("scaling = stepwise") == 1


def test_a_seed_either_side_of_the_threshold():
    arguments = ("amdgpu.packed_stoch_round_fp8", "f32", "e4m3fn", "1.03125")
    for seed, result in (("0xbfffffff", "0x38 (1)"), ("0xc0000000", "0x39 (1.125)")):
        texts = lines(*arguments, profile="gfx950", seed=seed)
        assert texts["rounding"].startswith("seeds from 0xc0000000")
        assert texts["rounding"].endswith(result)
        assert texts["result"] == result
    either = lines("truncf", *arguments[1:], rounding="stochastic")
    assert either["result"] == "0x38 (1) or 0x39 (1.125)"


def test_a_blocks_maximum():
    assert lines("mx.scale.floor", "f32", "e2m1", "-7")["result"] == "0x7f (1)"
    assert lines("mx.scale.ceil", "f32", "e2m1", "7")["scaled"].endswith("/ 2^1 = 3.5")


def test_a_special_maximum_names_its_switch():
    assert lines("mx.scale.floor", "f32", "e2m1", "nan")["clause"].startswith("nan_block_scale")


def test_a_whole_block():
    block = ",".join(["6", "-3.1", *["0.5"] * 30])
    results = lines("mx.encode.floor", "f32", "e2m1", block)["result"].split("; ")
    assert [text.rpartition(": ")[2] for text in results] == [
        "0x7f (1)",
        "0x7 (6)",
        "0xd (-3)",
        "0x1 (0.5)",
    ]
    quantised = lines("nvfp4.quantize", "f32", "e2m1", "6", operands=["scale=2"])
    assert quantised["result"].endswith("0x5 (3)")


def test_a_products_terms_and_sum():
    texts = lines("mx.dot", "e2m1", "f32", "1.5,0,-3", scale="2^2", operands=["y=1,4,2"])
    assert (texts["sum"], texts["result"]) == ("-18 exactly", "0xc1900000 (-18)")
    assert texts["terms"].count("at k =") == 2


def test_both_scales_are_written_alike():
    texts = lines("mx.dot", "e2m1", "f32", "1", scale="128", operands=["y=1", "y_scale=128"])
    assert texts["sum"] == "4 exactly"
    assert (
        lines("nvfp4.dot", "e2m1", "f32", "1", scale="1.5", operands=["y=2"])["sum"] == "3 exactly"
    )


def test_a_term_that_gives_nan_is_shown_though_a_factor_is_zero():
    texts = lines("dot", "e5m2", "f32", "inf,1", operands=["y=0,1"])
    assert (texts["terms"], texts["result"]) == ("x 0x7c (+Inf) * y 0x00 (+0) at k = 0", "any NaN")


def test_a_sum_that_must_round_has_a_bound_and_names_the_switch_that_sets_it():
    texts = lines("dot", "e4m3fn", "f32", "448,0.015625", operands=["y=1"])
    assert texts["result"].startswith("a number from")
    assert "span 15 bits" in texts["rule"]
    assert texts["clause"].startswith("accumulator_bits = 14")


@pytest.fixture
def without_clauses(monkeypatch):
    """Trying every value of every switch takes most of a product's time."""
    monkeypatch.setattr("fpconform.explain.call.SWITCHES", {})


@pytest.mark.usefixtures("without_clauses")
@pytest.mark.parametrize(
    ("op", "x", "options"),
    [
        ("dot", "448,0.015625", {}),
        ("dot", "1,2,0", {"profile": "bounded"}),
        ("fp8.dot.tensor", "448,3", {"scale": "0.3"}),
        ("fp8.dot.block", ",".join(["1.5"] * 130), {"scale": "0.3,7"}),
    ],
)
def test_the_bound_that_is_shown_is_that_of_the_result(op, x, options):
    texts = lines(op, "e4m3fn", "f32", x, operands=["y=1"], **options)
    low, high = np.array(codes(texts["result"]), np.uint32).view(np.float32)
    bound = float(re.search(r"off by (\S+)", texts["rule"])[1])
    assert bound == pytest.approx((high - low) / 2, rel=0.01)
    assert float(texts["sum"].split()[0]) == pytest.approx((high + low) / 2)


@pytest.mark.usefixtures("without_clauses")
@pytest.mark.parametrize(
    ("op", "dst", "x", "y", "options", "reason"),
    [
        ("dot", "f32", "1,2", "3", {}, "must be exact"),
        ("dot", "e4m3fn", "1,2", "3", {}, "must be exact before it is rounded to f8E4M3FN"),
        ("dot", "f32", "0", "3", {}, "every term is zero"),
        ("dot", "f32", "inf", "3", {}, "Inf or NaN"),
        ("dot", "f32", "1,2", "3", {"profile": "bounded"}, "no exact sums"),
        ("fp8.dot.row", "f32", "1", "1", {"scale": "3"}, "no power of two"),
        ("fp8.dot.row", "f32", "1", "1", {"scale": "-1"}, "unspecified, since a scale is negative"),
        ("mx.dot", "f32", "4", "0.25", {"scale": "2^127"}, "unspecified, since a product of some"),
        ("dot", "f16", "4096", "4096", {}, "unspecified, since the terms' last bit or their total"),
        ("dot", "f32", "0,1", "57344,0.0001", {}, "unspecified, since its terms span"),
    ],
)
def test_a_products_rule_gives_the_reason(op, dst, x, y, options, reason):
    texts = lines(op, "e5m2", dst, x, operands=[f"y={y}"], **options)
    assert reason in texts["rule"]
    assert (texts["result"] == "unspecified") == ("unspecified" in reason)


def test_a_users_format(tmp_path):
    path = tmp_path / "tiny.toml"
    path.write_text('exponent_bits = 2\nmantissa_bits = 2\nbias = 1\nspecials = "none"\n')
    assert lines("truncf", "f32", str(path), "1.3")["neighbours"] == "0x05 (1.25) and 0x06 (1.5)"


@pytest.mark.parametrize("name", [*FORMATS, *list(DRAFT)[::17]])
def test_every_format_as_source_and_target(name):
    each = (FORMATS | DRAFT)[name]
    op, other = ("extf", "f32") if each.is_narrow else ("truncf", "e5m2")
    for code in (0, each.largest, (1 << each.bits) - 1):
        assert lines(op, name, other, hex(code))["input"].startswith(each.hex(code))
    for value in ("-1e30", "1e-44") if each.is_narrow else ():
        assert lines("truncf", "f32", name, value)["rounding"]


@pytest.mark.parametrize("name", [each for each in OPERATIONS if each.startswith(("amd", "ptx"))])
def test_one_element_is_what_the_whole_operation_gives(name):
    operation, rng = OPERATIONS[name], np.random.default_rng(3)
    src, dst = ("f32", "f8E5M2") if name in ("ptx.cvt", "ptx.cvt.relu") else (None, None)
    src, dst = src or operation.sources[-1].name, dst or operation.targets[-1].name
    profile = "cuda-sat" if name.startswith("ptx") else "gfx950"
    if name.startswith("amd") and (name, src, dst, 0) not in instructions(profile):
        profile = "gfx1250"
    case = find_case(name, src, dst, profile)
    rows = case.layout.wave
    operands = {
        key: rng.integers(0x3C000000, 0x44000000, each.shape(rows), each.dtype)
        for key, each in case.layout.operands.items()
    }
    if "scale" in operands and case.scale_format == F32:
        operands["scale"] &= 0x7F800000  # gfx1250 has answers only for powers of two.
    element = {
        key: int(each.flat[0]) for key, each in operation.element_operands(case, operands).items()
    }
    if "scale" in element and case.scale_format == F32:
        element["scale"] >>= 23
    scale, seed = (str(element[key]) if key in element else None for key in ("scale", "seed"))
    found = list(conversion_lines(case, hex(element["x"]), scale, seed))
    answers = {}
    for other in PROFILES:
        with suppress(InputError):
            whole = find_case(name, src, dst, other).evaluate(operands)
            answers[other] = answer_text(case.layout.result_format, whole)
    result = answers.pop(profile)
    assert dict(found)["result"] == result
    others = [text.partition(": ") for label, text in found if label == "others"]
    if set(answers.values()) == {result}:
        assert dict(found)["others"].startswith("the same")
    else:
        assert {other: text for text, _, names in others for other in names.split(", ")} == answers
