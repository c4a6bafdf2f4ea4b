"""A format file that declares a range of biases."""

import numpy as np
import pytest

import naive
from fpconform import InputError, expected, tables
from support import fpconform


def declare(folder, bias="{ from = -2, to = 5 }"):
    path = folder / "cf8.toml"
    path.write_text(f'exponent_bits = 4\nmantissa_bits = 3\nspecials = "none"\nbias = {bias}')
    return path


def test_each_bias_is_a_format_that_agrees_with_the_naive_model(tmp_path):
    found = list(tables(op="extf", src=declare(tmp_path), dst="f32"))
    names = ["cf8_bm2", "cf8_bm1", *(f"cf8_b{bias}" for bias in range(6))]
    biases = dict(zip(names, range(-2, 6), strict=True))
    assert sorted(case.src for case, _, _ in found) == sorted(names)
    for case, operands, want in found:
        source = naive.Format(case.src, 4, 3, biases[case.src])
        answers = [naive.answer("extf", source, naive.F32, x) for x in operands["x"].tolist()]
        assert want.bits.tolist() == answers


def test_one_bias_can_be_named(tmp_path):
    path = declare(tmp_path)
    assert expected("truncf", "f32", f"{path}@-1", np.float32([4])).bits.tolist() == [0x08]
    assert "cf8_b3" in fpconform("explain", "truncf", "f32", f"{path}@3", "1").stdout
    with pytest.raises(InputError, match=r"name one, as in .*cf8\.toml@-2"):
        expected("truncf", "f32", path, [0])
    with pytest.raises(InputError, match="no format with the bias 6"):
        expected("truncf", "f32", f"{path}@6", [0])


def test_a_profiles_table_for_the_file_holds_for_each_bias(tmp_path):
    path, profile = declare(tmp_path), tmp_path / "chip.toml"
    profile.write_text('extends = "ocp"\n[formats."cf8.toml"]\nnan = "saturate"')
    for bias in (-2, 5):
        want = expected("truncf", "f16", f"{path}@{bias}", [0x7E00], profile=profile)
        assert (want.bits.tolist(), want.match.tolist()) == ([0x7F], [0])


@pytest.mark.parametrize(
    ("bias", "message"),
    [
        ("{ from = 5, to = 2 }", "a range of 1 to 256 biases"),
        ("{ from = 0, to = 256 }", "a range of 1 to 256 biases"),
        ("{ from = 0 }", "bias: to is missing"),
        ("{ from = 500, to = 513 }", "to must be from -256 to 512"),
        ("[0, 63]", "for a range, write"),
    ],
)
def test_a_bad_range_is_refused(tmp_path, bias, message):
    with pytest.raises(InputError, match=message):
        tables(dst=declare(tmp_path, bias))
