"""Arithmetic on MLIR's pipelines and folder and on IREE."""

import numpy as np
import pytest

from fpconform import kernels
from fpconform.catalog.registry import find_case
from fpconform.families.arithmetic.operations import OPERATIONS
from fpconform_runners.common.cases import Case
from fpconform_runners.mlir.arith import ARITHMETIC
from fpconform_runners.mlir.fold import is_specified
from runners.available import require
from support import check, llvm_tool, trunk


def by_route(backend, options, status, **keywords):
    require("mlir-apfloat" if backend == "mlir" else backend)
    _, cases = check(backend, *options.split(), "-j1", status=status, **keywords)
    return {(case["op"], case["route"]): case for case in cases}


def test_the_runners_know_each_operations_operands():
    own = {each.name: "".join(each.operands) for each in OPERATIONS if "." not in each.name}
    assert own == ARITHMETIC


def test_apfloat_takes_the_other_remainder_on_each_route_and_the_folder_does_not():
    cases = by_route("mlir-apfloat", "--op remf --src e2m1", 1)
    wrong = {route: case["wrong"] for (_, route), case in cases.items()}
    assert wrong == {"main": 36, "vector": 36, "2d": 36, "fold": 0}
    assert cases["remf", "fold"]["status"] == "pass"


def test_one_processor_has_the_same_routes():
    cases = by_route("mlir-apfloat", "--op negf --src e2m1 --cpu x86-64-v2", 0)
    assert {route for _, route in cases} == {
        f"{name}@x86-64-v2" for name in ("main", "vector", "2d")
    }


def test_math_is_lowered_where_apfloat_has_it():
    options = "--op fma --op cmpf --op sqrt --src e2m1 --route main"
    cases = by_route("mlir-apfloat", options, 0)
    assert cases["fma", "main"]["checked"] == 16**3
    assert cases["cmpf", "main"]["status"] == "pass"
    assert cases["sqrt", "main"]["reason"] == "the pipeline does not lower math.sqrt"


def test_a_tool_without_the_pass_for_math_does_the_rest(tmp_path):
    tool = tmp_path / "my-opt"
    tool.write_text(
        f'#!/bin/sh\ncase "$*" in *math-to-apfloat*) exit 1; esac\n'
        f'exec {llvm_tool("mlir-opt")} "$@"\n'
    )
    tool.chmod(0o755)
    options = f"--pipeline apfloat --tool {tool} --op absf --op negf --src e2m1 --route main"
    cases = by_route("mlir", options, 0)
    assert cases["negf", "main"]["status"] == "pass"
    assert cases["absf", "main"]["reason"] == "my-opt cannot run -convert-math-to-apfloat"


def test_llvm_22_has_no_rounding_mode():
    options = "--op addf --src e2m1 --rounding upward --rounding nearest_even"
    require("mlir-apfloat")
    _, cases = check("mlir-apfloat", *options.split(), "-j1")
    assert {(case["rounding"], case["status"], case["reason"]) for case in cases} == {
        ("nearest_even", "pass", None),
        ("upward", "unsupported", "mlir-opt has no rounding mode on arith.addf"),
    }


def test_emulation_has_the_faults_of_its_conversions_and_not_those_of_apfloat():
    cases = by_route("mlir-emulate", "--op divf --src e2m1 --route main", 1)
    assert cases["divf", "main"]["wrong"] == 36
    options = "--op remf --op tanh --op fma --src e4m3fn --suite smoke --route main --route 2d"
    statuses = {key: case["status"] for key, case in by_route("mlir-emulate", options, 0).items()}
    assert statuses == {
        (op, route): "unsupported" if op == "fma" else "pass"
        for op in ("remf", "tanh", "fma")
        for route in ("main", "2d")
    }


def test_what_is_not_emulated_does_not_pass_by_way_of_apfloat():
    options = "--op negf --src f8E4M3B11FNUZ --src e5m2 --route main"
    require("mlir-emulate")
    _, cases = check("mlir-emulate", *options.split(), "-j1")
    statuses = {case["src"]: case["status"] for case in cases}
    assert statuses == {"f8E5M2": "pass", "f8E4M3B11FNUZ": "unsupported"}


@pytest.mark.parametrize(("rounding", "folded"), [("nearest_even", False), ("toward_zero", True)])
def test_the_cases_own_rounding_decides_which_rows_the_folder_gets(rounding, folded):
    """6 + 1 overflows FP4 only if it rounds up, and the profile leaves an overflow open."""
    case = find_case("addf", "f4E2M1FN", "f4E2M1FN", "llvm", rounding=rounding)
    six, one = np.array([[0x7], [0x2]], np.uint8)
    assert is_specified(Case.of(case.for_backend), six, y=one).tolist() == [folded]


def test_the_folder_declines_what_it_leaves():
    cases = by_route("mlir-fold", "--op mulf --op sqrt --src e5m2", 0)
    assert cases["mulf", "main"]["checked"] == 1 << 16
    assert cases["sqrt", "main"]["reason"] == "MLIR does not fold math.sqrt of these vectors"


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        (("addf", "e5m2", "f32"), "has the type of its operands"),
        (("addf.flags", "e5m2", "e5m2"), "no exception flags"),
        (("addf", "e5m2", "e5m2", None, "to_odd"), "no to_odd rounding"),
        (("sqrt", "e5m2", "e5m2", None, "upward"), "math.sqrt takes no rounding mode"),
    ],
)
def test_what_mlir_cannot_say(names, reason):
    with pytest.raises(NotImplementedError, match=reason):
        kernels.kernel(find_case(*names).for_backend)


def test_a_users_kernel_cannot_stand_in():
    source = "func.func @kernel(%x: f8E5M2) -> f8E5M2 { return %x : f8E5M2 }"
    with pytest.raises(NotImplementedError, match="cannot stand in for negf"):
        kernels.users_kernel(find_case("negf", "e5m2", "e5m2").for_backend, source)


@pytest.mark.slow
def test_iree_has_the_faults_of_its_conversions():
    cases = by_route("iree", "--op mulf --op addf --op sqrt --src e2m1 --baseline builtin", 0)
    assert cases["mulf", "main"]["wrong"] == 8
    assert cases["addf", "main"]["status"] == "pass"
    assert cases["sqrt", "main"]["status"] == "unsupported"


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["mlir-apfloat", "mlir-emulate", "mlir-fold"])
def test_the_built_in_baselines_hold(backend):
    options = "--suite smoke --op remf --op minimumf --op fma --src e2m1 --baseline builtin"
    assert {"pass", "known"} & {case["status"] for case in by_route(backend, options, 0).values()}


@pytest.mark.toolchains
@pytest.mark.parametrize("backend", ["mlir-apfloat", "mlir-emulate"])
def test_on_trunk_only_the_folder_honours_a_rounding_mode(backend):
    options = "--op addf --src e4m3fn --rounding upward --route main --route fold"
    cases = by_route(backend, options, 1, env=trunk(), process=True)
    assert cases["addf", "main"]["wrong"] == 26_316
    assert cases["addf", "fold"]["status"] == "pass"


@pytest.mark.toolchains
def test_on_trunk_the_folders_identities_ignore_the_rounding_mode():
    options = "--op addf --op subf --src e2m1 --rounding downward"
    cases = by_route("mlir-fold", options, 1, env=trunk(), process=True)
    found = [[each["decimal"] for each in case["failures"]] for case in cases.values()]
    assert [(each["y"], each["expected"]) for (each,) in found] == [("-0", "-0"), ("+0", "-0")]


@pytest.mark.toolchains
def test_on_trunk_emulation_rounds_an_exponential_twice(tmp_path):
    profile = tmp_path / "nearest.toml"
    profile.write_text('name = "nearest"\nextends = "mlir"\nmath_accuracy = "nearest"\n')
    options = f"--op exp --src e5m2 --route main --profile {profile}"
    cases = by_route("mlir-emulate", options, 1, env=trunk(), process=True)
    (failure,) = cases["exp", "main"]["failures"]
    assert [failure["decimal"][key] for key in ("first", "got")] == ["-0.375", "+0.75"]
