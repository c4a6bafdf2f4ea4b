"""--kernel: the user's own function, in `check`, lit and the upstream tests."""

import re

import pytest

from runners.available import WITH_LLVM, answered, require
from support import LIT, ROOT, check, fpconform, refusal, require_mlir_runner, run, slow
from support.upstream import upstream_lit

TOSA = (
    f"--kernel={ROOT / 'examples/mlir/tosa_cast.mlir'}",
    "--pipeline=builtin.module(func.func(tosa-to-linalg), math-extend-to-supported-types, "
    "convert-arith-to-apfloat)",
)
WIDEN = """func.func @kernel(%x: {0}) -> {1} {{
  %wide = arith.extf %x : {0} to {1}
  return %wide : {1}
}}
"""
SCALAR = WIDEN.format("f8E5M2", "f32")
ON_TENSORS = """#same = affine_map<({2}) -> ({2})>
module {{
  // RUN: false
  func.func private @kernel(%x: tensor<{0}f8E5M2> {{my.note = 1}}) -> (tensor<{0}f32>) {{
    %empty = tensor.empty() : tensor<{0}f32>
    %wide = linalg.generic {{indexing_maps = [#same, #same], iterator_types = [{1}]}}
        ins(%x : tensor<{0}f8E5M2>) outs(%empty : tensor<{0}f32>) {{
    ^bb0(%one: f8E5M2, %old: f32):
      %value = arith.extf %one : f8E5M2 to f32
      linalg.yield %value : f32
    }} -> tensor<{0}f32>
    return %wide : tensor<{0}f32>
  }}
}}
"""
SCALED = """{% set scales = "vector<5x%s>" % scale_format %}
func.func @kernel(%x: vector<5xf4E2M1FN>, %s: {{ scales }}) -> vector<5xf32> {
  %wide = arith.scaling_extf %x, %s : vector<5xf4E2M1FN>, {{ scales }} to vector<5xf32>
  return %wide : vector<5xf32>
}
"""


@pytest.fixture(autouse=True)
def llvm():
    require("mlir-apfloat")
    require_mlir_runner()


def kernel(folder, text):
    (folder / "mine.mlir").write_text(text)
    return f"--kernel={folder / 'mine.mlir'}"


def verdicts(folder, *options):
    """Those of the lit suite and of the upstream tests, and what lit printed for the first."""
    fpconform("generate", *options, "--emit=mlir,upstream", "-o", folder / "out")
    output = run(*LIT, "-v", folder / "out/mlir", status=None, env=WITH_LLVM).stdout
    own = re.findall(r"^([A-Z]+): fpconform :: ", output, re.MULTILINE)
    return own, list(upstream_lit(folder / "out/upstream")[0].values()), output


@pytest.mark.parametrize(
    "text",
    [
        SCALAR,
        slow("\ufeff" + SCALAR.replace("\n", "\r\n")),
        slow(WIDEN.format("vector<f8E5M2>", "vector<f32>")),
        slow(WIDEN.format("vector<2 x 3 x f8E5M2>", "vector<2x3xf32>")),
        slow(ON_TENSORS.format("", "", "")),
        slow(ON_TENSORS.format("2x3x7x", ", ".join(['"parallel"'] * 3), "i, j, k")),
    ],
    ids=["scalar", "from Windows", "0-D vector", "2-D vector", "0-D tensor", "3-D tensor"],
)
def test_a_right_kernel_passes_and_a_wrong_one_fails(tmp_path, text):
    """Its signature selects its case."""
    wrong = re.sub(r"%(\w+) = (arith.extf .* to (\S+))", r"%w = \2\n%\1 = math.absf %w : \3", text)
    for source, status, verdict in [(text, 0, "PASS"), (wrong, 1, "FAIL")]:
        options = (kernel(tmp_path, source), "--pipeline=apfloat")
        _, cases = check("mlir", *options, status=status, env=WITH_LLVM)
        assert {(case["id"], case["checked"]) for case in answered(cases)} == {
            ("extf-f8E5M2-f32-mlir-nearest_even", 256)
        }
        assert verdicts(tmp_path, *options)[:2] == ([verdict], [verdict])


@pytest.mark.slow
def test_a_second_argument_is_the_scale(tmp_path):
    options = (kernel(tmp_path, SCALED), "--pipeline=apfloat", "--suite=edges")
    selection = ("--op=*extf", "--src=e2m1", "--dst=f32")
    text, cases = check("mlir", *options, *selection, "--route=main", status=1, env=WITH_LLVM)
    assert [case["scale_format"] for case in answered(cases)] == ["", "f32"]
    assert re.findall(r"Fault in .*: (.*)", text) == ["scale 255 misread as Inf"]


@pytest.mark.slow
def test_tosa_cast_is_right_into_f32_and_wrong_into_integers(tmp_path):
    right = ("--op=extf", "--src=e4m3fn", "--dst=f32")
    check("mlir", *TOSA, *right, env=WITH_LLVM)
    assert verdicts(tmp_path, *TOSA, *right)[:2] == (["PASS"], ["PASS"])

    wrong = ("--op=fptosi", "--src=e4m3fn", "--dst=i32", "--rounding=nearest_even")
    report, known = tmp_path / "report.json", tmp_path / "known.toml"
    outputs = ("--json", report, "--write-baseline", known)
    done = fpconform("check", "mlir", *TOSA, *wrong, *outputs, status=1, env=WITH_LLVM)
    assert "got 0x80000000 (-2147483648), expected 0x00000001 (+1): the same" in done.stdout
    own, upstream, output = verdicts(tmp_path, *TOSA, *wrong)
    assert (own, upstream) == (["FAIL"], ["FAIL"])
    assert " --kernel=tosa_cast.mlir --op fptosi " in output
    assert verdicts(tmp_path, *TOSA, *wrong, "--baseline", known)[0] == ["XFAIL"]

    (tmp_path / "bug").mkdir()
    text = fpconform("reproduce", report).stdout
    (tmp_path / "bug/bug.mlir").write_text(text)
    (tmp_path / "bug/as-it-is.mlir").write_text(
        re.sub(r"(CHECK.*: got) \w+", r"\1 0x80000000", text)
    )
    assert upstream_lit(tmp_path / "bug")[0] == {"bug.mlir": "FAIL", "as-it-is.mlir": "PASS"}


def test_tosa_cast_makes_invalid_ir_between_two_fp8_formats():
    selection = ("--op=convert", "--src=e4m3fn", "--dst=e5m2")
    assert "cast incompatible" in check("mlir", *TOSA, *selection, status=3, env=WITH_LLVM)[0]


@pytest.mark.slow
def test_a_pipeline_that_changes_nothing_checks_nothing(tmp_path):
    """The later passes alone would give right answers here."""
    text = """func.func @kernel(%x: f8E5M2) -> f16 {
      %code = arith.bitcast %x : f8E5M2 to i8
      %low = arith.extui %code : i8 to i16
      %eight = arith.constant 8 : i16
      %bits = arith.shli %low, %eight : i16
      %wide = arith.bitcast %bits : i16 to f16
      return %wide : f16
    }"""
    own, reason = kernel(tmp_path, text), "the pipeline changes nothing in the kernel"
    assert reason in check("mlir", own, "--pipeline=expand", status=3, env=WITH_LLVM)[0]
    found, _, output = verdicts(tmp_path, own, "--pipeline=expand")
    assert (found, reason in output) == (["UNSUPPORTED"], True)
    check("mlir", own, "--pipeline=-convert-arith-to-llvm", env=WITH_LLVM)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SCALAR.replace("@kernel", "@main"), "it has no `func.func @kernel"),
        (WIDEN.format("memref<4xf8E5M2>", "f32"), "has the type 'memref<4xf8E5M2>'"),
        (WIDEN.format("vector<[4]xf8E5M2>", "f32"), "has the type"),
        (WIDEN.format("vector<4xf8E5M2>", "vector<8xf32>"), "in the shape of its result"),
        (WIDEN.format("tensor<99x99xf8E5M2>", "tensor<99x99xf32>"), "limit of 256 elements"),
        (WIDEN.format("{{ source }}", "f32"), "'source' is undefined; the variables are op, src"),
        ("\n{% if %}", "line 2: "),
        ("{{ src + 1 }}", "can only concatenate str"),
        ('{% include "other.mlir" %}', "no loader"),
        ("{{ src.__class__.__mro__ }}", "unsafe"),
    ],
)
def test_a_bad_kernel_is_refused(tmp_path, text, message):
    own = kernel(tmp_path, text)
    assert message in refusal("check", "mlir", own, "--pipeline=apfloat")
    assert message in refusal("generate", own, "-o", tmp_path / "out")


def test_a_kernel_is_never_ignored(tmp_path):
    own = kernel(tmp_path, SCALAR)
    assert "takes no --kernel" in refusal("check", "ml_dtypes", own)
    assert "goes with --emit mlir" in refusal("generate", own, "--emit=csv", "-o", tmp_path / "out")
    text, _ = check("mlir", own, "--pipeline=apfloat", "--src=e4m3fn", status=3, env=WITH_LLVM)
    assert "the kernel is from f8E5M2 to f32" in text
