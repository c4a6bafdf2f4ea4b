"""The model's AMD answers against a lane-by-lane implementation that shares nothing with it."""

import zlib
from dataclasses import astuple

import numpy as np
import pytest

import fpconform
from fpconform import Match
from fpconform.catalog.registry import build_table, find_case
from fpconform.catalog.selection import Selection
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.coverage import Coverage
from naive import FORMATS, NAN, UNSPECIFIED, decode
from naive import amd as lanes
from support import one_in

RESULTS_PER_SAMPLE = 512


def answers(want, format):
    """The model's answers, flattened, in the notation of naive.py."""
    result = []
    columns = (part.ravel().tolist() for part in (want.bits, want.match, want.other))
    for bits, match, other in zip(*columns, strict=True):
        if match == Match.EXACT:
            result.append(bits)
        elif match == Match.EITHER:
            result.append(frozenset((bits, other)))
        elif match == Match.ANY_NAN:
            assert decode(format, bits).size is NAN
            result.append(bits if format.nan == "negative_zero" else NAN)  # FNUZ has one NaN.
        else:
            assert (match, bits) == (Match.UNSPECIFIED, 0)
            result.append(UNSPECIFIED)
    return result


def generator(case):
    return np.random.default_rng(zlib.crc32(case.id.encode()))


def sample(case, operands, results):
    """Whole waves, drawn at random, that hold about so many results."""
    wave = case.layout.wave
    waves = len(operands["x"]) // wave
    count = min(waves, -(-results // (wave * case.layout.elements)))
    rows = generator(case).choice(waves, count, replace=False)[:, None] * wave + np.arange(wave)
    return {name: column[rows.ravel()] for name, column in operands.items()}


def random_words(case):
    random = generator(case)
    rows = 32 if case.layout.elements > 2 else 128
    words = {
        name: random.integers(0, 2**32, column.shape(rows), dtype=np.uint32)
        for name, column in case.layout.operands.items()
    }
    # Most random quotients are far out of range, so every other row gets exponents of 120 to 127.
    if not case.conversion.widens:
        clear, fill = {"f32": (0x40000000, 0x3C000000), "bf16": (0x40004000, 0x3C003C00)}.get(
            case.names.src, (0, 0)
        )
        words["x"][::2] = words["x"][::2] & ~np.uint32(clear) | fill
        if "scale" in words:
            words["scale"][::2] = words["scale"][::2] & 0xBFFFFFFF | 0x3C000000
    return words


def assert_packed_agrees(case, operands):
    _, op, src, dst, profile, _, _, index, _ = astuple(case.names)
    want = fpconform.expected(op, src, dst, profile=profile, index=index, **operands)
    instruction = lanes.Instruction(op, FORMATS[src], FORMATS[dst], profile, index)
    rows = instruction.run(**{name: lanes.registers(words) for name, words in operands.items()})
    assert want.bits.shape == (len(rows), len(rows[0])), case.id
    assert answers(want, FORMATS[dst]) == [each for row in rows for each in row], case.id


def packed_cases(profile):
    return [
        find_case(op, src, dst, profile, None, None, index)
        for op, src, dst, index in lanes.instructions(profile.partition("-")[0])
    ]


def test_the_default_suite_holds_every_instruction_of_every_chip_and_no_other():
    names = [each.case.names for each in Selection().cases([OCP])]
    found = [(n.profile, n.op, n.src, n.dst, n.index) for n in names if n.op.startswith("amdgpu.")]
    wanted = [(chip, *each) for chip in lanes.CHIPS for each in lanes.instructions(chip)]
    assert sorted(found) == sorted(wanted)


@pytest.mark.parametrize("profile", one_in(4, lanes.PROFILES))
def test_packed_operations_on_suite_rows_and_random_words(profile):
    for case in packed_cases(profile):
        operands = build_table(case, Coverage.SMOKE).operands
        assert_packed_agrees(case, sample(case, operands, RESULTS_PER_SAMPLE // 2))
        assert_packed_agrees(case, random_words(case))


@pytest.mark.slow
@pytest.mark.parametrize("profile", lanes.CHIPS)
def test_packed_operations_on_rows_of_the_exhaustive_suite(profile):
    for case in packed_cases(profile):
        if case.index == 0:
            operands = build_table(case, Coverage.EXHAUSTIVE).operands
            assert_packed_agrees(case, sample(case, operands, 4 * RESULTS_PER_SAMPLE))


def elementwise_answer(names, x, scale=127, seed=None):
    src, dst = FORMATS[names.src], FORMATS[names.dst]
    if names.op == "truncf":
        return lanes.truncf(names.profile, src, dst, x, seed)
    if names.scale_format == "f32":
        exponent = (scale >> 23) % 256
        if names.profile.startswith("gfx1250"):  # Only NaN and E8M0's own values have an answer.
            size = decode(FORMATS["f32"], scale).size
            powers = (1 << 22,) if exponent == 0 else (exponent << 23,) if exponent < 255 else ()
            if size is not NAN and scale not in powers:
                return UNSPECIFIED
        scale = exponent
    convert = lanes.narrow if names.op == "scaling_truncf" else lanes.widen
    return convert(names.profile, src, dst, x, scale)


@pytest.mark.parametrize("profile", one_in(5, lanes.PROFILES))
def test_arith_operations_under_chip_profiles(profile):
    options = {"suite": ("edges",), "profile": (profile,)}
    selected = Selection(op=("*f",), **options).cases([])
    selected += Selection(op=("truncf",), rounding=("stochastic",), **options).cases([])
    cases = [
        each.case for each in selected if "f64" not in (each.case.names.src, each.case.names.dst)
    ]
    scaled = (
        {"scaling_extf", "scaling_truncf"} if profile.startswith(("gfx950", "gfx1250")) else set()
    )
    assert {case.names.op for case in cases} == {"extf", "truncf"} | scaled
    for case in cases:
        names = case.names
        operands = sample(case, build_table(case, Coverage.SMOKE).operands, RESULTS_PER_SAMPLE)
        want = fpconform.expected(
            *astuple(names)[1:4],
            profile=profile,
            rounding=names.rounding,
            scale_format=names.scale_format or None,
            **operands,
        )
        rows = zip(*(column.tolist() for column in operands.values()), strict=True)
        own = [elementwise_answer(names, **dict(zip(operands, row, strict=True))) for row in rows]
        assert answers(want, FORMATS[names.dst]) == own, case.id


@pytest.mark.parametrize(
    ("op", "profile", "operands", "codes"),
    [
        ("truncf", "gfx950", {}, [0x7E, 0x7F, 0xFF]),
        ("truncf", "gfx950-saturate", {}, [0x7E, 0x7E, 0xFF]),
        ("truncf", "gfx950-fp16-ovfl", {}, [0x7E, 0x7E, 0xFE]),
        ("scaling_truncf", "gfx950-saturate", {"scale": 127}, [0x7E, 0x7F, 0xFF]),
    ],
)
def test_what_each_variant_makes_of_overflow(op, profile, operands, codes):
    x = np.array([464, 472, -np.inf], np.float32)
    want = fpconform.expected(op, "f32", "f8E4M3FN", x, profile=profile, **operands)
    assert answers(want, FORMATS["f8E4M3FN"]) == codes


def test_stochastic_rounding_reads_the_top_of_the_seed():
    seeds = [0, 0x7FFFFFFF, 0x80000000]
    options = {"profile": "gfx950", "rounding": "stochastic", "seed": seeds}
    want = fpconform.expected("truncf", "f32", "f8E4M3FN", np.float32(1.0625), **options)
    assert answers(want, FORMATS["f8E4M3FN"]) == [0x38, 0x38, 0x39]


def test_one_f16_result_is_accepted_as_a_word_or_as_its_code():
    options = {"profile": "gfx1250", "index": 1}
    want = fpconform.expected("amdgpu.ext_packed_fp8.f16", "f8E5M2", "f16", [0x3C00], **options)
    assert want.accepts(np.array([[0x3C00]], np.uint16)).all()
    assert want.accepts(np.array([0x3C00], np.uint32)).all()
    assert not want.accepts(np.array([0x4000], np.uint32)).any()
