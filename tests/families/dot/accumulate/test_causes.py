"""A step's cause names a unit only if that unit gives all of the backend's answers."""

import numpy as np
import pytest

from fpconform import check_backend, expected

SELECT = {"op": "dot.accumulate", "src": "e4m3fn", "dst": "f32", "suite": "smoke"}


def unit_of(profile, steps=1):
    def backend(case, x, y, addend):
        for own_x, own_y in zip(np.hsplit(x, steps), np.hsplit(y, steps), strict=True):
            operands = {"y": own_y, "addend": addend}
            addend = expected(case.op, case.src, case.dst, own_x, profile=profile, **operands).bits
        return addend

    return backend


def causes(backend, profile="hopper"):
    (case,) = check_backend(backend, profile=profile, **SELECT).cases
    assert not case["annotation_errors"]
    return {failure["cause"] for failure in case["failures"]}


def hopper_with(folder, setting):
    path = folder / "unit.toml"
    path.write_text(f'extends = "hopper"\n{setting}\n')
    return path


@pytest.mark.parametrize(
    "setting",
    [
        "dot_fraction_bits = 12",
        'dot_fraction_bits = "exact"',
        'dot_exponent = "product"',
        'dot_alignment = "downward"',
        "dot_result_bits = 14",
        'dot_rounding = "nearest_even"',
        'dot_zero = "ieee"',
        "flush_inputs = true",
    ],
)
def test_one_switch(tmp_path, setting):
    (cause,) = causes(unit_of(hopper_with(tmp_path, setting)))
    assert cause.endswith(setting.replace('"', ""))
    assert ", or " not in cause


@pytest.mark.slow
def test_chained_steps_and_built_in_units(tmp_path):
    (cause,) = causes(unit_of(hopper_with(tmp_path, "dot_group = 8"), steps=4))
    assert cause.endswith("dot_group = 8")
    (cause,) = causes(unit_of("blackwell"))
    assert cause.endswith("blackwell")


def test_a_unit_outside_the_bound(tmp_path):
    profile = tmp_path / "unit.toml"
    profile.write_text('extends = "ocp"\ndot_fraction_bits = 8\n')
    (cause,) = causes(unit_of(profile), "ocp")
    assert cause.endswith("dot_fraction_bits = 8")


def test_one_answer_that_the_unit_does_not_give_rules_it_out(tmp_path):
    narrower = unit_of(hopper_with(tmp_path, "dot_fraction_bits = 12"))
    odd = None

    def backend(case, x, y, addend):
        nonlocal odd
        if odd is None and len(x) > 1000:
            odd = x[501].copy()
        answers = narrower(case, x, y, addend)
        answers[(x == odd).all(axis=1)] = 0x12345678
        return answers

    assert causes(backend) == {None}
