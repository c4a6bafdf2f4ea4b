"""Formats that users declare in TOML files."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import naive
from fpconform import InputError, expected
from fpconform.catalog.registry import build_table, find_case
from fpconform.model.steps import step_table
from fpconform.vectors.coverage import Coverage
from model import probes
from model.probes import assert_equals_naive, every_code, in_naive_terms
from naive import E8M0, NARROW, PROFILES, ROUNDINGS, WIDE
from support import ROOT, check, fpconform, one_in, refusal, run, run_pytest, tool
from support.c import STRICT, make, totals

EXAMPLE = ROOT / "examples/own_format.toml"
F64 = naive.FORMATS["f64"]
KINDS = {
    "none": (False, None),
    "ieee": (True, "ieee"),
    "nan_all_ones": (False, "all_ones"),
    "inf_nan_all_ones": (True, "all_ones"),
    "nan_negative_zero": (False, "negative_zero"),
    "inf_nan_negative_zero": (True, "negative_zero"),
}
GOOD = {"exponent_bits": 3, "mantissa_bits": 3, "bias": 4, "specials": "nan_all_ones"}


def declare(path, entries):
    lines = [f"{key} = {json.dumps(value)}" for key, value in entries.items() if value is not None]
    path.write_text("\n".join(lines))
    return str(path)


@pytest.mark.parametrize(
    ("specials", "signed"),
    one_in(
        5, [(kind, sign) for kind in KINDS for sign in (True, False) if sign or "zero" not in kind]
    ),
)
@pytest.mark.parametrize("subnormals", ["ieee", "zero", "normal"])
@settings(max_examples=5)
@given(data=st.data())
def test_random_formats_agree_with_the_naive_model(
    tmp_path_factory, specials, signed, subnormals, data
):
    exponent_bits = data.draw(st.integers(1, 8 - signed))
    mantissa_bits = data.draw(st.integers(0, 8 - signed - exponent_bits))
    bias = data.draw(st.integers(-20, 40) | st.integers(-256, 512) | st.sampled_from([-256, 512]))
    assume(mantissa_bits or subnormals == "ieee")
    own = naive.Format("", exponent_bits, mantissa_bits, bias, *KINDS[specials], signed)
    own = replace(own, subnormals=subnormals)
    assume(own.top >= 2**mantissa_bits and (mantissa_bits or specials != "ieee"))
    fields = {"exponent_bits": exponent_bits, "mantissa_bits": mantissa_bits, "bias": bias}
    fields["subnormals"] = subnormals
    path = tmp_path_factory.mktemp("format") / "own.toml"
    own = replace(own, name=declare(path, fields | {"specials": specials, "signed": signed}))

    wide, other = data.draw(st.sampled_from(WIDE)), data.draw(st.sampled_from(NARROW))
    setting = data.draw(st.sampled_from(PROFILES)), data.draw(st.sampled_from(ROUNDINGS))
    scale = data.draw(st.integers(0, 255))
    codes, random = every_code(own), probes.seeded(*fields.values())
    assert_equals_naive("extf", own, wide, codes, *setting)
    assert_equals_naive("convert", own, other, codes, *setting)
    assert_equals_naive("convert", other, own, every_code(other), *setting)
    scales = probes.random_codes(E8M0, random, len(codes))
    assert_equals_naive("scaling_extf", own, wide, codes, *setting, scales)

    # f64 holds every boundary of every format, and a narrower source may hold none.
    boundaries = probes.around(F64, probes.grid(own))
    x = np.array(sorted(boundaries | probes.specials(F64)), np.uint64)
    assert_equals_naive("truncf", F64, own, x, *setting)
    assert_steps_equal_naive("truncf", wide, own, setting, None)
    assert_steps_equal_naive("scaling_truncf", wide, own, setting, scale)

    table = build_table(find_case("truncf", "f64", own.name, *setting), Coverage.EXHAUSTIVE)
    assert boundaries <= set(table.operands["x"].tolist())


def assert_steps_equal_naive(op, wide, own, setting, scale):
    conversion = find_case(op, wide.name, own.name, *setting).conversion
    steps = step_table(conversion, None if scale is None else np.array([scale], np.uint8))
    assert (steps.first[0], steps.last[-1]) == (0, 2**wide.width - 1)
    assert np.array_equal(steps.first[1:], steps.last[:-1] + 1)
    answers = in_naive_terms(own, steps.answer)
    for ends in (steps.first, steps.last):
        assert answers == [naive.answer(op, wide, own, x, *setting, scale) for x in ends.tolist()]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"exponent_bits": 0}, "exponent_bits must be from 1 to 8, not 0"),
        ({"mantissa_bits": -1}, "mantissa_bits must be from 0 to 7, not -1"),
        ({"mantissa_bits": 2.0}, "mantissa_bits must be from 0 to 7, not 2.0"),
        ({"mantissa_bits": 5}, "make 9 bits; the most is 8"),
        ({"bias": 513}, "bias must be from -256 to 512, not 513"),
        ({"bias": True}, "bias must be from -256 to 512, not True"),
        ({"bias": None}, "bias is missing"),
        ({"specials": None}, "specials is missing"),
        ({"specials": "fn"}, "unknown kind of specials 'fn'"),
        ({"signed": "no"}, "signed must be true or false"),
        ({"specials": "nan_negative_zero", "signed": False}, "needs a sign bit"),
        ({"specials": "inf_nan_negative_zero", "signed": False}, "needs a sign bit"),
        ({"specials": "ieee", "mantissa_bits": 0}, "needs a mantissa bit"),
        ({"specials": "ieee", "exponent_bits": 1}, "leaves no normal value"),
        ({"exponent_bits": 1, "mantissa_bits": 0}, "leaves no normal value"),
        ({"subnormals": False}, 'write "ieee" for subnormals, "zero" if'),
        ({"subnormals": "none"}, "unknown value of subnormals 'none'"),
        ({"subnormals": "zero", "mantissa_bits": 0}, "no subnormal codes"),
        ({"name": "acme-7"}, "must be a letter, then"),
        ({"name": "E5M2"}, "belongs to a built-in format"),
        ({"name": "binary8p4se"}, "belongs to a built-in format"),
        ({"mantisa_bits": 3}, "unknown key 'mantisa_bits'"),
        ({"schema": 2}, "too old"),
    ],
)
def test_an_impossible_declaration_is_refused(tmp_path, changes, message):
    path = declare(tmp_path / "own.toml", GOOD | changes)
    with pytest.raises(InputError) as error:
        expected("extf", path, "f32", [0])
    assert str(error.value).startswith(f"{path}: ")
    assert message in str(error.value)


def test_two_formats_cannot_share_a_name(tmp_path):
    other = declare(tmp_path / "other.toml", GOOD | {"name": "acme_e3m3", "bias": 5})
    assert "two different cases" in refusal("list", "cases", "--dst", EXAMPLE, "--dst", other)


def test_suites_and_profiles_find_a_format_beside_them(tmp_path):
    declare(tmp_path / "own.toml", GOOD)
    profile, suite = tmp_path / "chip.toml", tmp_path / "suite.toml"
    profile.write_text('extends = "ocp"\n[formats."own.toml"]\noverflow = "saturate"')
    suite.write_text('[[cases]]\nop = "truncf"\ndst = "own.toml"\nprofile = "chip.toml"')
    assert "truncf-f32-own-chip-nearest_even" in fpconform("list", "cases", "--suite", suite).stdout
    x = np.float32([-1000, 1])
    want = expected("truncf", "f32", tmp_path / "own.toml", x, profile=profile)
    assert want.bits.tolist() == [0x7E, 0x20]


# The example format from f16, by search. `wrong` rounds one tie to the odd code.
PYTHON_BACKEND = """
import numpy as np

CODES = np.arange(64)
VALUES = np.where(CODES < 8, CODES, 8 + CODES % 8) * 2.0 ** (np.maximum(CODES // 8, 1) - 7)
MIDPOINTS = (VALUES[:-1] + VALUES[1:]) / 2

def right(case, x, **operands):
    if (case.op, case.src, case.dst) != ("truncf", "f16", "acme_e3m3"):
        raise NotImplementedError
    size = (x & 0x7FFF).view(np.float16)
    down, up = (np.searchsorted(MIDPOINTS, size, side) for side in ("left", "right"))
    return (np.where(down % 2, up, down) | x >> 15 << 6).astype(np.uint8)

def wrong(case, x, **operands):
    return right(case, x) + (x == 0x3C40)
"""
ID = "truncf-f16-acme_e3m3-ocp-nearest_even"
SELECT = ("--op=truncf", "--src=f16", "--dst", EXAMPLE)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "backend.py").write_text(PYTHON_BACKEND)
    fpconform("generate", *SELECT, "--emit=npz,csv,json,hex,pytest,c", "-o", folder / "out")
    return folder / "out"


def test_list_cases():
    listed = fpconform("list", "cases", "--dst", EXAMPLE).stdout
    for op in ("truncf-f64", "scaling_truncf-bf16", "convert-f8E5M2"):
        assert f"{op}-acme_e3m3-ocp-nearest_even" in listed
    assert "mx." not in listed


def test_check_and_sweep_of_a_python_backend(out):
    _, (case,) = check(f"{out.parent}/backend.py:right", *SELECT)
    assert (case["id"], case["status"], case["checked"]) == (ID, "pass", 65536)
    _, (_, case) = check(f"{out.parent}/backend.py:wrong", *SELECT, "--sweep", status=1)
    (failure,) = case["failures"]
    assert (failure["first"], failure["got"], failure["expected"]) == ("0x3c40", "0x21", "0x20")


def test_pytest_form(out):
    assert "1 passed" in run_pytest(out / "pytest", "--backend", f"{out.parent}/backend.py:right")
    output = run_pytest(out / "pytest", "--backend", f"{out.parent}/backend.py:wrong", status=1)
    assert "x = 0x3c40: got 0x21, expected 0x20" in output


@pytest.mark.slow
def test_c_form_and_shared_library(tmp_path):
    unsigned = {"name": "u5", "signed": False, "mantissa_bits": 2, "specials": "inf_nan_all_ones"}
    formats = (EXAMPLE, declare(tmp_path / "u5.toml", GOOD | unsigned), "f16")
    select = [f"--{side}={each}" for side in ("src", "dst") for each in formats]
    fpconform("generate", *select, "--emit=c", "-o", tmp_path / "out")
    suite = tmp_path / "out/c"
    for target in ("check", "sweep"):
        done = make(suite, target, "BACKEND=example_backend.c", f"CFLAGS={STRICT}")
        passed, failed, unsupported, erring, *_ = totals(done.stdout)
        assert passed >= 4
        assert (failed, unsupported, erring) == (0, 0, 0)

    library = tmp_path / "backend.so"
    run(tool("cc"), "-shared", "-fPIC", "-o", library, suite / "example_backend.c", "-lm")
    _, cases = check(library, *select, "--sweep")
    assert {each["op"] for each in cases} == {
        *("extf", "truncf", "convert", "scaling_extf", "scaling_truncf")
    }
    assert {each["status"] for each in cases} == {"pass"}


def test_verify(out, tmp_path):
    vectors = np.load(out / f"vectors/{ID}.npz")
    results, answers = tmp_path / f"{ID}.npz", vectors["expected"]
    np.savez(results, x=vectors["x"], result=answers)
    assert "65,536 checked, 0 wrong" in fpconform("verify", results, "--format", EXAMPLE).stdout
    assert "pass --format FILE.toml" in refusal("verify", results)
    answers[0x3C40] += 1
    np.savez(results, x=vectors["x"], result=answers)
    assert " 1 wrong" in fpconform("verify", results, "--format", EXAMPLE, status=1).stdout
