"""MLIR's lowering for AMD GPUs, run on the CPU."""

import re
from dataclasses import replace
from functools import lru_cache
from math import ceil, prod

import numpy as np

import fpconform
from fpconform import kernels
from fpconform.kernels import SHAPES, Shape
from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.common.compilers import declining
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.amdgpu.intrinsics import pack, unpack
from fpconform_runners.mlir.amdgpu.routes import (
    CHIPS,
    MAIN_SHAPE,
    OPERAND_ORDER,
    ROCDL,
    WAVE,
    built_in_profile,
    expected_on_chip,
    hardware_profile,
    has_rocdl_spelling,
    has_shapes,
)
from fpconform_runners.mlir.amdgpu.tape import Program
from fpconform_runners.mlir.arith import OPERATIONS, storage, width
from fpconform_runners.mlir.lanes import Bits, arrange

_KEPT_PROGRAMS = len(SHAPES) + 2  # One for each route.
_KEPT_KERNELS = 4096  # A batch asks for each several times.
# E8M0 is not counted: the lowering itself widens scales with arith.extf.
_LEFT_ALONE = re.compile(r"(arith\.(?:scaling_)?(?:ext|trunc)f) .*f[468]E[1-5]M")


def _route(shape: Shape | None = None, *, rocdl: bool = False) -> Runner:
    """A route without a `shape` converts an amdgpu operation's fixed vector, or `MAIN_SHAPE`."""

    def answer(case: Case, x: Bits, **others: Bits) -> Bits:
        given = {"x": x, **others}
        operands = {name: given[name] for name in OPERAND_ORDER if name in given}
        program = _program(case, shape, rocdl)
        if case.op.startswith("amdgpu."):
            return _run_words(program, case, operands)
        return _run_lanes(program, case, operands, shape or MAIN_SHAPE)

    return Runner(answer, build=lambda case: _program(case, shape, rocdl))


@lru_cache(_KEPT_PROGRAMS)
def _program(case: Case, shape: Shape | None, rocdl: bool) -> Program:
    conversion, to_llvm = kernels.pipeline(built_in_profile(case))
    if case.op == "convert" and case.settings["clamp_truncf"]:
        raise NotImplementedError(
            "convert is spelt with arith.truncf, which saturate-fp8-truncf clamps; "
            "the profile clamps only truncf itself"
        )
    if case.op.startswith("amdgpu."):
        if shape:
            raise NotImplementedError("the operation has one fixed shape")
        module, passes = _kernel(case, rocdl=rocdl), to_llvm
    elif case.op in OPERATIONS:
        module = _kernel(case, shape or MAIN_SHAPE, rocdl=rocdl)
        passes = conversion + to_llvm
        _decline_if_left_alone(case, conversion)
    else:
        raise NotImplementedError(f"MLIR has no {case.op}")
    llvm_ir = toolchain.translate(toolchain.optimize(module, passes))
    return _shared_program(llvm_ir, str(case.settings["chip"]), hardware_profile(case))


_kernel = lru_cache(_KEPT_KERNELS)(kernels.kernel)
_shared_program = lru_cache(_KEPT_PROGRAMS)(Program)  # A case's -saturate twin follows it closely.


def _decline_if_left_alone(case: Case, conversion: tuple[str, ...]) -> None:
    """Decline a case that the pass does not rewrite in the main shape.

    A pass that skips only some other shape is in error.
    """
    with declining(kernels.pipeline_limit):
        converted = toolchain.optimize(_kernel(case, MAIN_SHAPE), conversion)
    left = _LEFT_ALONE.search(converted)
    if left or "amdgpu." not in converted:
        what = left[1] if left else "operation"
        raise NotImplementedError(f"convert-arith-to-amdgpu leaves this {what} alone")


def _run_lanes(program: Program, case: Case, operands: dict[str, Bits], shape: Shape) -> Bits:
    vectors, arranged, places = arrange(operands, shape)
    blank = np.zeros(vectors * prod(shape.lanes), storage(case.dst))
    outcomes = program.outcomes(vectors, list(arranged.values()), blank)
    return _worst(case, operands, [outcome[places] for outcome in outcomes])


def _run_words(program: Program, case: Case, operands: dict[str, Bits]) -> Bits:
    rows, elements = len(operands["x"]), _result_elements(case, operands)
    blank = np.zeros((rows, ceil(elements * width(case.dst) / 32)), np.uint32)
    outcomes = program.outcomes(rows, list(map(np.ascontiguousarray, operands.values())), blank)
    results = [unpack(outcome, case.dst) for outcome in outcomes]
    worst = _worst(case, operands, [result[:, :elements] for result in results])
    words = pack(np.hstack([worst, results[0][:, elements:]]), case.dst)
    return words[:, 0] if words.shape[1] == 1 else words


_known_result_elements: dict[str, int] = {}


def _result_elements(case: Case, operands: dict[str, Bits]) -> int:
    if case.id not in _known_result_elements:
        _known_result_elements[case.id] = _expected(case, operands, slice(WAVE)).bits.shape[1]
    return _known_result_elements[case.id]


def _worst(case: Case, operands: dict[str, Bits], outcomes: list[Bits]) -> Bits:
    """Of two results that the hardware might give, a wrong one if there is one.

    So a lowering that relies on an unspecified result, undef or poison cannot pass by luck.
    """
    first, second = outcomes[0], outcomes[-1]
    differing = (first != second).reshape(len(first), -1).any(axis=1)
    if not differing.any():
        return first
    # Whole waves, since a row may read another's scale.
    waves = np.arange(len(first)) // WAVE
    rows = np.flatnonzero(np.isin(waves, waves[differing], kind="table"))
    got = first[rows]
    answer = pack(got, case.dst) if case.op.startswith("amdgpu.") else got
    right = _expected(case, operands, rows).accepts(answer)
    worst = first.copy()
    worst[rows] = np.where(right, second[rows], got)
    return worst


def _expected(case: Case, operands: dict[str, Bits], rows: Bits | slice) -> fpconform.Expected:
    return expected_on_chip(case, {name: values[rows] for name, values in operands.items()})


backend = replace(
    _route(),
    profile=[chip + variant for chip in CHIPS for variant in ("", "-saturate")],
    routes={
        **{
            name: replace(_route(shape), fpconform_applies=has_shapes)
            for name, shape in SHAPES.items()
        },
        ROCDL: replace(_route(rocdl=True), fpconform_applies=has_rocdl_spelling),
    },
    baseline=baseline_path("mlir-amdgpu"),
    note=(
        "This checks the compiler, not the silicon: MLIR's lowering ran on the CPU, "
        "with fpconform's model in place of each AMD instruction."
    ),
    tools=toolchain.versions(),
)
