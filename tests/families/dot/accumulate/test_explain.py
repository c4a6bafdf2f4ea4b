"""`explain` of one step."""

from support import check, fpconform, refusal
from verdict import adder

STEP = ("explain", "dot.accumulate", "e4m3fn", "f32")
ROW = ("448,0.015625,-1.5", "--operand=y=2,1.125,3", "--operand=addend=0.3125")


def test_a_declared_unit_shows_what_each_term_keeps():
    output = fpconform(*STEP, *ROW, "--profile=hopper").stdout
    for words in ("exponent is 9", "2^-4", "0.017578125, which keeps 0\n", "0x445ef400 (891.8125)"):
        assert words in output
    assert output.count("which keeps") == 1


def test_other_profiles_have_their_own_rounding_and_the_same_group():
    output = fpconform(*STEP, "1", "--operand=y=1.75", "--operand=addend=16777216").stdout
    assert "0x4b800000 (16777216): hopper, blackwell" in output
    assert " ada" not in output


def test_a_row_must_fit_the_group():
    row = (",".join("1" * 17), "--operand=y=1", "--operand=addend=0")
    assert "16, not 17" in refusal(*STEP, *row, "--profile=ada")


def test_it_takes_the_operands_of_a_report():
    select = ("--op=mx.dot.accumulate", "--src=e4m3fn", "--dst=f32", "--suite=smoke")
    _, (case,) = check(f"{adder.__file__}:backend", *select, "--profile=hopper", status=1)
    failure = case["failures"][0]
    x = failure["operands"].pop("x")
    others = [f"--operand={name}={codes}" for name, codes in failure["operands"].items()]
    output = fpconform("explain", case["op"], *STEP[2:], x, *others, "--profile=hopper").stdout
    assert f"result      {failure['expected']}" in output
