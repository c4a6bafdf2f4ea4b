"""A switch in one format's table is obeyed or refused, and never ignored."""

import json

import numpy as np
import pytest

from fpconform import InputError, Match, check_backend, expected, tables
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import find_profile
from support import fpconform


@pytest.fixture
def profile(tmp_path):
    def profile(text):
        path = tmp_path / "acme.toml"
        path.write_text(f'extends = "ocp"\n{text}')
        return path

    return profile


def flushes(path):
    """Whether a subnormal input is lost, out of f8E5M2 and into it."""
    widened = expected("extf", "e5m2", "f32", 1, profile=path)
    narrowed = expected("truncf", "f16", "e5m2", 0x100, profile=path)
    return widened.bits == 0, narrowed.bits == 0


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("[formats.e5m2]\nflush_inputs = true", (True, True)),
        ("[from.e5m2]\nflush_inputs = true", (True, False)),
        ("[into.e5m2]\nflush_inputs = true", (False, True)),
        ("[formats.f16]\nflush_inputs = true", (False, True)),
        ("[from.e5m2]\nflush_inputs = false\n[formats.e5m2]\nflush_inputs = true", (False, True)),
        ("[formats.e5m2]\nflush_inputs = true\n[formats.f32]\nflush_inputs = false", (False, True)),
        (
            'source = "The answers of x to `fpconform audit`"\n[formats.e5m2]\nflush_inputs = true',
            (False, True),
        ),
    ],
)
def test_the_sides_that_a_table_applies_to(profile, text, sides):
    path = profile(text)
    assert flushes(path) == sides
    original = find_profile(path)
    in_a_report = json.loads(json.dumps(Definitions.of([], [original]).tables()))
    assert Definitions.from_tables(in_a_report).profiles["acme"] == original


def test_a_backend_that_does_not_flush_the_source_fails(profile):
    def backend(case, x):
        assert case.settings["flush_inputs"]
        return x.astype(np.uint16) << 8

    path = profile("[formats.e5m2]\nflush_inputs = true")
    assert check_backend(backend, op="extf", src="e5m2", dst="f16", profile=path).exit_status == 1


def test_a_sources_switch_leaves_the_inputs_as_they_were(profile):
    def inputs(text):
        select = {"op": "truncf", "src": "f32", "dst": "e5m2", "rounding": "upward"}
        ((_, operands, _),) = tables(**select, profile=profile(text))
        return operands["x"].tolist()

    assert inputs("[formats.f32]\nflush_inputs = true") == inputs("")


def test_the_switches_of_products_apply_to_each_operand(profile):
    path = profile("[formats.e4m3fn]\naccumulator_bits = 24\nflush_inputs = true")

    def product(src, src2, x, y):
        want = expected("dot", src, "f32", [x], y=[y], src2=src2, profile=path)
        return None if want.match == Match.WITHIN else want.bits.view(np.float32).item()

    assert product("e4m3fn", "e4m3fn", [0x78, 0x38], [0x78, 0x38]) == 256 * 256 + 1
    assert product("e4m3fn", "e5m2", [0x78, 0x38], [0x5C, 0x3C]) is None
    assert product("e5m2", "e4m3fn", [0x3C], [1]) == 0
    assert product("e4m3fn", "e5m2", [0x38], [1]) == 2**-16


def test_the_overflow_of_a_widening_may_go_by_its_source(profile):
    path = profile('[formats.e5m2]\nwide_overflow = "saturate"')
    assert expected("scaling_extf", "e5m2", "f16", 0x7B, scale=130, profile=path).bits == 0x7BFF


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[formats.f16]\noverflow = "saturate"', "did you mean wide_overflow"),
        ('[formats.e8m0]\noverflow = "saturate"', "did you mean e8m0_overflow"),
        ('[formats.e8m0]\ninfinity = "nan"', "did you mean e8m0_infinity"),
        ('[formats.e5m2]\ne8m0_overflow = "nan"', "did you mean overflow"),
        ('[into.e5m2]\nwide_overflow = "saturate"', "did you mean overflow"),
        ('[formats.e4m3fn]\nnan = "zero"', "NaN into a format without one.*remove it"),
        ('[formats.e8m0]\nzero_block_scale = "one"', "at the top of the file"),
        ('[from.f32]\noverflow = "saturate"', r"put it in \[into.NAME\]"),
    ],
)
def test_a_switch_that_cannot_apply_is_refused(profile, text, message):
    with pytest.raises(InputError, match=message):
        find_profile(profile(text))


def test_a_switch_that_only_repeats_the_profiles_value_is_accepted(profile):
    path = profile('nan = "zero"\n[formats.e4m3fn]\nnan = "zero"')
    assert expected("truncf", "f32", "e2m1", 0x7FC00000, profile=path).match == Match.EXACT


def test_audit_writes_a_results_switch_for_that_side_alone(profile, tmp_path):
    chip = profile("[into.e5m2]\nflush_inputs = true")
    (tmp_path / "chip.py").write_text(
        "import fpconform\n"
        "def backend(case, x, **operands):\n"
        "    if case.op not in ('extf', 'truncf') or case.rounding != 'nearest_even':\n"
        "        raise NotImplementedError\n"
        "    names = case.op, case.src, case.dst\n"
        f"    return fpconform.expected(*names, x, profile={str(chip)!r}).bits\n"
    )
    words = ("chip.py:backend", "--dst=e5m2", "--write-profile=seen.toml")
    fpconform("audit", *words, cwd=tmp_path, status=1)
    assert flushes(tmp_path / "seen.toml") == (False, True)
