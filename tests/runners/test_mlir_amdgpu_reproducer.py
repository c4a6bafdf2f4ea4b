"""The lit tests that `reproduce` writes for mlir-amdgpu, on the real LLVM."""

import re

import numpy as np
import pytest

import fpconform as package
from fpconform import kernels
from fpconform.catalog.registry import build_table, find_case
from fpconform.reproduce.own import WrongAnswer
from fpconform.vectors.coverage import Coverage
from fpconform_runners.llvm import native
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.amdgpu.reproducer import reproducer
from runners.amdgpu_cases import ONE_OF_EACH, edited_llvm
from runners.available import require
from support import LLVM_BIN, fpconform, one_in, slow, trunk
from support.upstream import upstream_lit

ON_BOTH = pytest.mark.parametrize(
    "newest", [slow(False), pytest.param(True, marks=pytest.mark.toolchains)]
)


@pytest.fixture(autouse=True)
def _needs_llvm():
    require("mlir-amdgpu")


def installation(newest):
    return trunk()["FPCONFORM_LLVM_BIN"] if newest else LLVM_BIN


def reproduced(folder, selection, llvm=LLVM_BIN):
    """The test of the first failure that `check` finds."""
    report = folder / "report.json"
    command = ["check", "mlir-amdgpu", "--suite=edges", *selection.split(), "--json", report]
    fpconform(*command, status=1, process=llvm != LLVM_BIN, env={"FPCONFORM_LLVM_BIN": llvm})
    return fpconform("reproduce", report).stdout


def run_tests(folder, tests, llvm=LLVM_BIN):
    """Each test's verdict. One that fails must have come as far as a wrong result."""
    folder.mkdir()
    for name, text in tests.items():
        (folder / f"{name}.mlir").write_text(text)
    verdicts, output = upstream_lit(folder, tools=llvm)
    wrong = {name for name, verdict in verdicts.items() if verdict == "FAIL"}
    assert set(re.findall(r"([^/\s]+):\d+:\d+: error: \S+ expected string not", output)) == wrong
    assert "stdin>' is empty" not in output
    return {name.removesuffix(".mlir"): verdict for name, verdict in verdicts.items()}


def hide_the_broadcast(test):
    """The pass gives each element its own scale if it cannot see how the scales were made."""
    hidden = r"  %made = \1\n  %scale = scf.execute_region -> \2 { scf.yield %made : \2 }"
    return re.sub(r"  %scale = (vector\..* to (.*))", hidden, test)


def round_to_odd_first(test):
    """Rounding to odd in f32 leaves the second rounding right."""
    narrowed = re.search(r"  %result = arith.truncf %x : f64 to (\w+)", test)
    sticky = f"""
  %low_mask = arith.constant 0x1FFFFFFF : i64
  %high_mask = arith.constant -0x20000000 : i64
  %low = arith.andi %x_bits, %low_mask : i64
  %carried = arith.addi %low, %low_mask : i64
  %marked = arith.ori %x_bits, %carried : i64
  %odd_bits = arith.andi %marked, %high_mask : i64
  %odd = arith.bitcast %odd_bits : i64 to f64
  %result = arith.truncf %odd : f64 to {narrowed[1]}"""
    return test.replace(narrowed[0], sticky)


def select_as_described(test):
    """LLVM emits 4 for what scale_sel 1 does."""
    mend = "// RUN: | sed -e '/call.*cvt.scale/s/i32 4)/i32 1)/' \\\n"
    return test.replace("-mlir-to-llvmir \\\n", f"-mlir-to-llvmir \\\n{mend}")


REAL_FAULTS = {
    "first-scale": (
        "--op scaling_extf --src e2m1 --dst bf16 --profile gfx950 --route broadcast-2-to-2x2",
        hide_the_broadcast,
    ),
    "cast-scales": (
        "--op scaling_truncf --src f16 --dst e5m2 --profile gfx950 "
        "--route broadcast-2-to-3x2-cast-to-6",
        hide_the_broadcast,
    ),
    "scales-in-3d": (
        "--op scaling_truncf --src f32 --dst e2m1 --profile gfx950 "
        "--route broadcast-8x2-to-4x8x2-cast-to-8x2x4",
        hide_the_broadcast,
    ),
    "f64": (
        "--op truncf --src f64 --dst f8E4M3FNUZ --profile gfx942 --route scalar",
        round_to_odd_first,
    ),
    "scale-sel": (
        "--op amdgpu.scaled_ext_packed8 --src e2m1 --dst f32 --profile gfx1250 --route main",
        select_as_described,
    ),
}


@ON_BOTH
def test_llvms_own_faults_fail_until_they_are_mended(tmp_path, newest):
    tests = {name: reproduced(tmp_path, selection) for name, (selection, _) in REAL_FAULTS.items()}
    assert [name for name, text in tests.items() if "fpconform" in text] == []
    mended = {f"{name}-mended": REAL_FAULTS[name][1](text) for name, text in tests.items()}
    verdicts = run_tests(tmp_path / "tests", tests | mended, installation(newest))
    assert verdicts == dict.fromkeys(tests, "FAIL") | dict.fromkeys(mended, "PASS")


SATURATING = "--op truncf --src f32 --dst f8E4M3FNUZ --profile gfx942-saturate"
PLANTED = {
    "a byte of a word": (
        r"/call .*cvt\.f32\.fp8/s/i32 2\)/i32 1)/",
        "--op extf --src f8E4M3FNUZ --dst bf16 --profile gfx942 --route odd",
    ),
    "a half of a word": (r"/call .*cvt\.pk\.fp8/s/i1 true/i1 false/", f"{SATURATING} --route long"),
    "the clamp": (r"s/2\.400000e\+02/2.240000e+02/g", f"{SATURATING} --route main"),
    "a clamp that takes Inf": (
        r"s/fcmp oeq/fcmp false/",
        "--op truncf --src f32 --dst e4m3fn --profile gfx950-saturate --route 2d",
    ),
    "the old word": (
        r"/call .*cvt\.pk\.bf8/s/i32 %[0-9]+, i1/i32 undef, i1/",
        "--op amdgpu.packed_trunc_2xfp8 --dst e5m2 --profile gfx1200 --route main",
    ),
    "halves of 32": (
        r"/call .*2xpk16/s/(%[0-9]+)(, <16 x float> )(%[0-9]+)/\3\2\1/",
        "--op amdgpu.packed_scaled_trunc32 --src f32 --dst e2m3 --profile gfx950 --route main",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_fails_only_where_it_is_planted(tmp_path, fault):
    script, selection = PLANTED[fault]
    faulty = edited_llvm(tmp_path / "bin", script)
    tests = {"bug": reproduced(tmp_path, selection, faulty)}
    assert run_tests(tmp_path / "faulty", tests, faulty) == {"bug": "FAIL"}
    assert run_tests(tmp_path / "right", tests) == {"bug": "PASS"}


def case_of(op, src, dst, profile, index=0):
    return find_case(op, src, dst, profile, None, None, index)


def as_if_wrong(case, route):
    """The test of a row in the middle of the case's table."""
    table = build_table(case, Coverage.SMOKE)
    row = {
        name: tuple(np.ravel(values[table.rows // 3]).tolist())
        for name, values in table.operands.items()
    }
    nans = case.target.nans if case.target.has_nan else None
    return reproducer(case.for_backend, WrongAnswer(route, {}, row, 1, 0, (), nans))[1]


@ON_BOTH
def test_a_right_lowering_passes_for_each_operation_and_shape(tmp_path, newest):
    tests = {each[0]: as_if_wrong(case_of(*each), "main") for each in ONE_OF_EACH}
    for route in ("scalar", "long", "2d", "splat", "splat-32", "broadcast-2x1-to-2x8"):
        tests[route] = as_if_wrong(case_of("scaling_truncf", "f16", "f8E4M3FN", "gfx950"), route)
    wave = case_of("amdgpu.scaled_ext_packed8", "f8E5M2", "bf16", "gfx1250", 11)
    tests["rocdl"] = as_if_wrong(wave, "rocdl")
    tests["into f64"] = as_if_wrong(case_of("extf", "f8E5M2", "f64", "gfx1200"), "odd")
    tests = {name.replace(" ", "-"): text for name, text in tests.items()}
    assert run_tests(tmp_path / "tests", tests, installation(newest)) == dict.fromkeys(
        tests, "PASS"
    )


WITHOUT_WAVES = [
    each
    for each in ONE_OF_EACH
    if each[0].startswith("amdgpu.") and case_of(*each).layout.wave == 1
]
OTHER_PROFILES = [
    ("amdgpu.packed_trunc_2xfp8", "f32", "f8E5M2FNUZ", "gfx942", 0),
    ("amdgpu.packed_trunc_2xfp8", "f32", "f8E4M3FNUZ", "gfx942-fp16-ovfl", 1),
    ("amdgpu.packed_stoch_round_fp8", "f32", "f8E4M3FN", "gfx1200", 2),
    ("amdgpu.scaled_ext_packed", "f8E5M2", "bf16", "gfx950", 1),
]


@pytest.mark.parametrize(
    "names", one_in(9, [(each,) for each in WITHOUT_WAVES + OTHER_PROFILES]), ids=str
)
def test_the_stand_ins_give_the_models_answers(names):
    case = case_of(*names)
    module = kernels.kernel(case.for_backend) + kernels.stand_ins(case.for_backend)
    passes = kernels.pipeline(case.profile.name, expand_options="include-bf16=true").to_llvm
    llvm_ir = toolchain.translate(toolchain.run_passes(module, passes))
    llvm_ir = re.sub(r"(?m)^declare .*@llvm.amdgcn.*", "", llvm_ir).replace("llvm.amdgcn", "cpu")

    table = build_table(case, Coverage.EDGES)
    got = np.zeros(case.layout.output.shape(table.rows), np.uint32)
    arrays = [np.ascontiguousarray(each) for each in table.operands.values()]
    native.call(toolchain.load(llvm_ir), table.rows, [*arrays, got])
    want = package.expected(*names[:3], profile=names[3], index=case.index, **table.operands)
    assert want.accepts(got).all()


def test_a_profile_of_the_users_own_is_left_to_python(tmp_path):
    profile = tmp_path / "mine.toml"
    profile.write_text('name = "mine"\nextends = "gfx950"\noverflow = "saturate"\n')
    selection = f"--op truncf --src f32 --dst e4m3fn --profile {profile} --route scalar"
    assert "RUN:" not in reproduced(tmp_path, selection)
