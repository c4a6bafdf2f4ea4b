"""The mlir-amdgpu backend, on the real LLVM 22."""

import json
from functools import partial
from math import prod

import numpy as np
import pytest

from fpconform import InputError, kernels
from fpconform.families.amd.operations import AMDGPU
from fpconform_runners.mlir.amdgpu.tape import Program
from fpconform_runners.mlir.lanes import arrange
from runners.amdgpu_cases import ONE_OF_EACH, edited_llvm
from runners.available import require
from support import LLVM_BIN, fpconform, one_in, refusal, slow, trunk


@pytest.fixture
def check(tmp_path):
    """Run `fpconform check mlir-amdgpu`, and return the report's entries."""
    require("mlir-amdgpu")

    def run(arguments, status, llvm=LLVM_BIN):
        report = tmp_path / "report.json"
        command = ["check", "mlir-amdgpu", *arguments.split(), "--json", report]
        # A process keeps the first LLVM that it finds.
        fpconform(
            *command, status=status, process=llvm != LLVM_BIN, env={"FPCONFORM_LLVM_BIN": llvm}
        )
        return json.loads(report.read_text())["cases"]

    return run


@pytest.fixture
def faulty_llvm(tmp_path):
    return partial(edited_llvm, tmp_path / "bin")


def statuses(entries):
    return {entry["route"]: entry["status"] for entry in entries}


@pytest.mark.slow
def test_saturating_truncf_passes_in_every_shape(check):
    entries = check("--op truncf --src f32 --dst f8E4M3FNUZ --profile gfx942-saturate", 0)
    passed = {entry["route"] for entry in entries if entry["status"] == "pass"}
    assert passed == {"main", "scalar", "odd", "long", "2d", "2x2"}


@pytest.mark.parametrize("newest", [slow(False), pytest.param(True, marks=pytest.mark.toolchains)])
def test_each_operation_passes(check, tmp_path, newest):
    cases = ONE_OF_EACH
    assert {each.name for each in AMDGPU} <= {case[0] for case in cases}
    keys = ("op", "src", "dst", "profile", "index")
    lines = [
        line
        for case in cases
        for line in ("[[cases]]", *map("{} = {!r}".format, keys, case), "inputs = 'smoke'")
    ]
    suite = tmp_path / "suite.toml"
    suite.write_text("\n".join(lines))
    llvm = trunk()["FPCONFORM_LLVM_BIN"] if newest else LLVM_BIN
    entries = check(f"--suite {suite} --route main", 0, llvm)
    assert [(each["op"], each["status"]) for each in entries] == [(c[0], "pass") for c in cases]


@pytest.mark.slow
def test_finds_the_faults_with_broadcast_scales(check):
    entries = check("--suite smoke --op scaling_extf --src f8E4M3FN --dst f32 --profile gfx950", 3)
    assert statuses(entries) == {
        **dict.fromkeys(["main", "scalar", "odd", "long", "2d", "splat"], "pass"),
        **dict.fromkeys(["2x2", "splat-4", "splat-32", "broadcast-2x1-to-2x8"], "pass"),
        "broadcast-2-to-3x2-cast-to-6": "fail",
        "broadcast-8x2-to-4x8x2-cast-to-8x2x4": "fail",
        "broadcast-2-to-2x2": "fail",
        "broadcast-2-to-4x2": "fail",
        "broadcast-4-to-4x4": "fail",
        "shape-cast": "error",
    }
    assert "mlir-opt crashed" in reason_of(entries, "shape-cast")


def reason_of(entries, route):
    return next(entry["reason"] for entry in entries if entry["route"] == route)


def test_finds_that_f64_is_rounded_twice(check):
    (entry,) = check("--op truncf --src f64 --dst f8E4M3FNUZ --profile gfx942 --route main", 1)
    first = min(entry["failures"], key=lambda failure: failure["first"])
    assert [int(first[key], 16) for key in ("first", "got", "expected")] == [
        0x3F40000000000001,
        0,
        1,
    ]


@pytest.mark.slow
def test_finds_the_wrong_scale_sel_of_the_matrix_operation(check):
    entries = check(
        "--op amdgpu.scaled_ext_packed8 --src f4E2M1FN --dst f32 --profile gfx1250 "
        "--suite edges --route main --route rocdl",
        1,
    )
    failed = [(each["route"], each["id"][-2:]) for each in entries if each["status"] != "pass"]
    assert len(entries) == 16
    assert failed == [("main", f"i{index}") for index in (1, 3, 4, 6, 7)]


def test_what_the_lowering_leaves_alone_is_unsupported(check):
    (entry,) = check("--op extf --src f4E2M1FN --dst f32 --profile gfx950 --route main", 3)
    assert entry["status"] == "unsupported"
    assert "leaves this arith.extf alone" in entry["reason"]


def test_an_operation_that_fails_its_verifier_is_an_error(check):
    selection = "--suite edges --op scaling_extf --src e2m3 --dst f32 --profile gfx950 --route main"
    for entry in check(selection, 3):
        assert entry["status"] == "error"
        assert "mlir-opt failed: 'amdgpu.scaled_ext_packed' op operand #0" in entry["error"]


def test_an_instruction_in_a_branch_is_declined_before_any_data():
    llvm_ir = """
define float @convert(i32 %x) {
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %widen, label %skip
widen:
  %y = call float @llvm.amdgcn.cvt.f32.fp8(i32 %x, i32 0)
  ret float %y
skip:
  ret float 0.0
}
declare float @llvm.amdgcn.cvt.f32.fp8(i32, i32 immarg)
"""
    with pytest.raises(NotImplementedError, match="in a branch or loop"):
        Program(llvm_ir, chip="gfx942", profile="gfx942")


SATURATING = "--op truncf --src f32 --dst f8E4M3FNUZ --profile gfx942-saturate"
PLANTED = {
    "index": (
        r"/call .*cvt\.f32\.fp8/s/i32 2\)/i32 1)/",
        "--op extf --src f8E4M3FNUZ --dst f32 --profile gfx942 --route odd",
    ),
    "word": (r"/call .*cvt\.pk\.fp8/s/i1 true/i1 false/", f"{SATURATING} --route main"),
    "clamp": (r"s/2\.400000e\+02/2.240000e+02/g", f"{SATURATING} --route main"),
}


@pytest.mark.slow
@pytest.mark.parametrize("fault", PLANTED)
def test_catches_a_planted_fault(check, faulty_llvm, fault):
    script, selection = PLANTED[fault]
    (entry,) = check(selection, 1, faulty_llvm(script))
    assert entry["status"] == "fail"


WIDENING = "--suite smoke --op extf --src f8E4M3FN --dst f32 --profile gfx950 --route scalar"
RETURNED = r"s/^  ret i32 (%[0-9]+)$/{}\n  ret i32 %planted/"
# Each is right if undef and poison are zero.
UNDEFINED = {
    "undef operand": RETURNED.format(r"  %planted = or i32 \1, undef"),
    "undef lane of a constant": RETURNED.format(
        r"  %bytes = bitcast i32 \1 to <4 x i8>\n"
        r"  %merged = or <4 x i8> %bytes, <i8 undef, i8 0, i8 0, i8 0>\n"
        r"  %planted = bitcast <4 x i8> %merged to i32"
    ),
    "poison in a shuffle's mask": RETURNED.format(
        r"  %one = bitcast i32 \1 to <1 x i32>\n"
        r"  %moved = shufflevector <1 x i32> %one, <1 x i32> %one, <1 x i32> poison\n"
        r"  %planted = extractelement <1 x i32> %moved, i32 0"
    ),
    "poison that is masked": RETURNED.format(
        r"  %none = and i32 poison, 0\n  %planted = or i32 \1, %none"
    ),
    "poison in a word's spare bytes": "s/<4 x i8> undef/<4 x i8> poison/",
}


@pytest.mark.parametrize("fault", one_in(len(UNDEFINED), UNDEFINED))
def test_a_result_that_depends_on_undef_or_poison_fails(check, faulty_llvm, fault):
    (entry,) = check(WIDENING, 1, faulty_llvm(UNDEFINED[fault]))
    assert entry["status"] == "fail"


@pytest.mark.slow
def test_undef_that_is_masked_away_passes(check, faulty_llvm):
    script = RETURNED.format(r"  %none = and i32 undef, 0\n  %planted = or i32 \1, %none")
    (entry,) = check(WIDENING, 0, faulty_llvm(script))
    assert entry["status"] == "pass"


@pytest.mark.slow
def test_a_reserved_selector_is_never_right_by_luck(check, faulty_llvm):
    llvm = faulty_llvm(r"/call .*cvt\.scale\.pk8/s/i32 [0-9]+\)/i32 12)/")
    selection = "--suite smoke --op amdgpu.scaled_ext_packed8 --src f4E2M1FN --dst f32"
    for entry in check(f"{selection} --profile gfx1250 --route rocdl", 1, llvm):
        assert entry["wrong"] == entry["checked"] > 0


@pytest.mark.slow
def test_says_how_to_get_llvm(tmp_path):
    line = refusal("check", "mlir-amdgpu", process=True, env={"FPCONFORM_LLVM_BIN": tmp_path})
    assert "cannot find mlir-opt" in line
    assert "mlir-22-tools" in line


@pytest.mark.parametrize("scale_type", [np.uint8, np.uint32])
@pytest.mark.parametrize(
    "shape",
    [kernels.Shape((3,)), kernels.Shape((4, 2), (2,)), kernels.Shape((2, 4), (2, 1), True)],
)
@pytest.mark.parametrize(("rows", "kinds"), [(1, 1), (7, 1), (9, 2), (500, 40)])
def test_each_row_meets_its_own_scale_beside_other_scales(shape, rows, kinds, scale_type):
    x = np.arange(rows)
    scale = np.random.default_rng(rows).integers(100, 100 + kinds, rows).astype(scale_type)
    vectors, operands, places = arrange({"x": x, "scale": scale}, shape)
    scales = operands["scale"].reshape(vectors, -1)
    dimensions = shape.scales or shape.lanes
    padded = (1,) * (len(shape.lanes) - len(dimensions)) + dimensions
    by_lane = np.broadcast_to(scales.reshape(vectors, *padded), (vectors, *shape.lanes))
    assert len(operands["x"]) == vectors * prod(shape.lanes)
    assert np.array_equal(operands["x"][places], x)
    assert np.array_equal(by_lane.ravel()[places], scale)
    assert (scales != scales[:, :1]).any(axis=1).all()


def test_kernels_refuses_bad_input():
    with pytest.raises(InputError, match="do not broadcast"):
        kernels.Shape((2, 4), scales=(2,))
    with pytest.raises(InputError, match="cannot be cast"):
        kernels.Shape((2, 4), scales=(4,), cast=(3, 3))
    with pytest.raises(InputError, match="pipeline"):
        kernels.pipeline("gfx9")


@pytest.mark.slow
def test_its_baseline_accepts_each_kind_of_fault(check):
    routes = ["main", "shape-cast", "broadcast-2-to-2x2"]
    cases = check(
        "--op scaling_extf --op amdgpu.scaled_ext_packed8 --src e2m1 --dst f32 --suite smoke "
        "--baseline builtin --route " + " --route ".join(routes),
        status=0,
    )
    assert {case["route"] for case in cases if case["status"] == "known"} == set(routes)


def test_a_case_gets_only_the_routes_that_can_apply(check):
    entries = check("--op amdgpu.scaled_ext_packed --src f4E2M1FN --dst f32 --suite smoke", 0)
    assert {(entry["route"], entry["status"]) for entry in entries} == {("main", "pass")}
