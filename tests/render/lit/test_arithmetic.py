"""The lit and upstream tests of arithmetic, on real LLVM."""

import re
import shlex

import pytest

from render.lit.test_suite import edit, generate, lit, verdicts
from support import TRUNK_BIN, fpconform, refusal, require_mlir_runner, slow, trunk
from support.upstream import upstream_lit

ALL_PASS = [("PASS", "execute"), ("PASS", "fold"), ("PASS", "vector")]


def one_predicate(folder):
    """The options for `olt` alone."""
    suite = folder / "olt.toml"
    suite.write_text('description = "olt"\n[[cases]]\nop = "cmpf"\nsrc = "f4E2M1FN"\nindex = 4\n')
    return f"--suite {suite}"


def explained(output):
    """What the command that a failure suggests prints."""
    _, *words = shlex.split(re.search(r"To see why: (.*)", output)[1])
    return fpconform(*words).stdout


@pytest.mark.parametrize("selection", ["--op mulf --src e2m1", slow("--op addf --src e4m3fn")])
def test_a_right_pipeline_passes(tmp_path, selection):
    suite = generate(tmp_path, selection, vector=True)
    assert verdicts(lit(suite)) == ALL_PASS
    (vector,) = suite.glob("vector/*.mlir")
    assert re.findall(r"CHECK-LABEL: route (.*)", vector.read_text()) == ["vector", "2d"]


def test_all_pairs_take_little_text(tmp_path):
    suite = generate(tmp_path, "--op mulf --src e4m3fn")
    (executed,), (folded,) = suite.glob("execute/*.mlir"), suite.glob("fold/*.mlir")
    assert "// CHECK: checked 65536\n" in executed.read_text()
    assert executed.stat().st_size < 150_000
    pairs = re.findall(r"func @from_(0x..)_(0x..)_to", folded.read_text())
    assert len(set(pairs)) == len(pairs) == 256
    assert len({int(x, 16) - int(y, 16) for x, y in pairs}) > 100


@pytest.mark.slow
def test_a_failure_names_each_operand_and_a_baseline_accepts_it(tmp_path):
    output = lit(generate(tmp_path, "--op remf --src e2m1"), status=1)
    assert verdicts(output) == [("FAIL", "execute"), ("PASS", "fold")]
    assert re.search(r"x = 0x. \(\S+\), y = 0x. \(\S+\): got", output)
    assert "fmod(" in explained(output)
    suite = generate(tmp_path, "--op remf --src e2m1 --baseline builtin", vector=True)
    assert verdicts(lit(suite)) == [("PASS", "fold"), ("XFAIL", "execute"), ("XFAIL", "vector")]


def test_a_wrong_predicate_is_explained_with_its_index(tmp_path):
    suite = generate(tmp_path, one_predicate(tmp_path))
    for folder in ("execute", "fold"):
        edit(suite / folder, "cmpf olt,", "cmpf ole,")
    for folder in ("execute", "fold"):
        output = lit(suite / folder, status=1)
        assert re.search(r"x = (0x.) \S+, y = \1 \S+: got 0x0?1 ", output)
        assert "olt(" in explained(output)


def test_a_wrong_multiply_add_names_its_addend(tmp_path):
    suite = generate(tmp_path, "--op fma --src e2m1 --no-fold")
    edit(suite / "execute", "math.fma %x, %y, %z", "math.fma %x, %z, %y")
    output = lit(suite, status=1)
    assert re.search(r", z = 0x. \(\S+\): got", output)
    assert " * " in explained(output)


def test_any_nan_stands_for_a_second_answer_that_is_one(tmp_path):
    suite = generate(tmp_path, "--op minnumf --src e5m2 --suite edges --no-fold", "emulate")
    edit(suite / "execute", "  return %bits : i8", NAN_FOR_SIGNALLING)
    assert verdicts(lit(suite)) == [("PASS", "execute")]
    edit(suite / "execute", "%odd_nan = arith.constant 0xff", "%odd_nan = arith.constant 0x7b")
    assert verdicts(lit(suite, status=1)) == [("FAIL", "execute")]


NAN_FOR_SIGNALLING = """\
  %signalling = arith.constant 0x7d : i8
  %odd_nan = arith.constant 0xff : i8
  %signals = arith.cmpi eq, %x_bits, %signalling : i8
  %answer = arith.select %signals, %odd_nan, %bits : i8
  return %answer : i8"""


@pytest.mark.parametrize(
    ("selection", "reasons"),
    [
        ("--op addf --rounding upward", ["mlir-opt has no rounding mode on arith.addf"]),
        ("--op sqrt", ["does not lower math.sqrt", "the folder leaves the operation alone"]),
    ],
)
def test_what_llvm_22_lacks_is_unsupported(tmp_path, selection, reasons):
    output = lit("-a", generate(tmp_path, f"{selection} --src e2m1", vector=True), status=None)
    assert verdicts(output) == [("UNSUPPORTED", folder) for _, folder in ALL_PASS]
    assert all(reason in output for reason in reasons)


def test_only_math_needs_the_pass_for_it(tmp_path):
    suite = generate(tmp_path, "--op absf --op negf --src e2m1")
    texts = {path.name[:4]: path.read_text() for path in suite.glob("execute/*.mlir")}
    assert [op for op, text in texts.items() if "-convert-math-to-apfloat" in text] == ["absf"]


def upstream(folder, options):
    fpconform("generate", *options.split(), "--emit=upstream", "-j1", "-o", folder)
    return folder / "upstream"


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ("--op addf --op divf --op cmpf --src e4m3fn", "PASS"),
        ("--op remf --src e4m3fn", "FAIL"),
        slow("--op exp --op sqrt --src e4m3fnuz --pipeline emulate", "PASS"),
    ],
)
def test_the_upstream_values_tell_right_from_wrong(tmp_path, options, verdict):
    require_mlir_runner()
    found, output = upstream_lit(upstream(tmp_path, options))
    assert {name.startswith("test-"): each for name, each in found.items()} == {
        True: verdict,
        False: "PASS",
    }, output


def test_an_operation_that_is_left_fails_the_upstream_tests(tmp_path):
    require_mlir_runner()
    folder = upstream(tmp_path, "--op fma --src e5m2 --pipeline=-convert-arith-to-apfloat")
    assert list(upstream_lit(folder)[0].values()) == ["FAIL", "FAIL"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--op addf --pipeline expand", "expand is not for arithmetic"),
        ("--op extf --pipeline emulate", "emulate is not for conversions"),
        ("--op addf --profile llvm", "LLVM's intrinsics only convert"),
        ("--op sqrt", "not implemented"),
    ],
)
def test_what_has_no_upstream_test_is_refused(tmp_path, options, reason):
    words = [*options.split(), "--src=e5m2", "--emit=upstream", "-o", tmp_path]
    assert reason in refusal("generate", *words)


@pytest.mark.toolchains
@pytest.mark.parametrize("pipeline", ["apfloat", "emulate"])
def test_on_trunk_the_upstream_tests_pass_with_the_baseline(tmp_path, pipeline):
    trunk()
    folder = upstream(tmp_path, f"--suite arithmetic --pipeline {pipeline} --baseline builtin")
    found, output = upstream_lit(folder, tools=TRUNK_BIN)
    assert found == {name: "XFAIL" if "-xfail" in name else "PASS" for name in found}, output
    assert set(found.values()) == {"PASS", "XFAIL"}


@pytest.mark.toolchains
def test_on_trunk_a_baseline_accepts_a_wrong_fold(tmp_path):
    selection, baseline = "--op subf --src e2m1 --rounding downward", tmp_path / "baseline.toml"
    words = [*selection.split(), "--write-baseline", baseline]
    fpconform("check", "mlir-apfloat", *words, status=None, env=trunk(), process=True)
    output = lit(generate(tmp_path, selection), status=1, llvm=TRUNK_BIN)
    assert verdicts(output) == [("FAIL", "execute"), ("FAIL", "fold")]
    suite = generate(tmp_path, f"{selection} --baseline {baseline}")
    assert verdicts(lit(suite, llvm=TRUNK_BIN)) == [("XFAIL", "execute"), ("XFAIL", "fold")]
