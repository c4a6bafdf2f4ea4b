"""MLIR's lowering for AMD GPUs, run on the CPU. See docs/mlir-amdgpu.md."""

import re
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

import fpconform
from fpconform import InputError, Match, kernels
from fpconform.kernels import Shape
from fpconform_runners import mlir_toolchain
from fpconform_runners.frameworks import baseline_path
from fpconform_runners.mlir_amdgpu_instructions import Bits, pack, unpack
from fpconform_runners.mlir_amdgpu_replay import Program
from fpconform_runners.mlir_cpu import limits_declined, storage
from fpconform_runners.mlir_lanes import arrange

mlir_toolchain.tools()  # Raises ImportError without LLVM.

CHIPS = ("gfx942", "gfx950", "gfx1200", "gfx1250")
MAIN_SHAPE = Shape((4,))
SHAPES = {
    "scalar": Shape(),
    "odd": Shape((3,)),
    "long": Shape((17,)),
    "2d": Shape((2, 3)),
    "splat": Shape((11,), scales=()),
    "broadcast-2x1-to-2x8": Shape((2, 8), scales=(2, 1)),
    "broadcast-2-to-2x2": Shape((2, 2), scales=(2,)),
    "broadcast-2-to-4x2": Shape((4, 2), scales=(2,)),
    "broadcast-4-to-4x4": Shape((4, 4), scales=(4,)),
    "shape-cast": Shape((2, 4), scales=(2, 1), flattened=True),
}

_OPERAND_ORDER = ("x", "scale", "seed", "old")
_WAVE = 32
# E8M0 is not counted: the lowering itself widens scales with arith.extf.
_LEFT_ALONE = re.compile(r"(arith\.(?:scaling_)?(?:ext|trunc)f) .*f[468]E[1-5]M")


@dataclass
class Route:
    shape: Shape | None = None
    """None: the operation's own, or `MAIN_SHAPE`."""

    rocdl: bool = False

    def __call__(self, case: Any, x: Bits, **others: Bits) -> Bits:
        given = {"x": x, **others}
        operands = {name: given[name] for name in _OPERAND_ORDER if name in given}
        program = _program(case, self.shape, self.rocdl)
        if case.op.startswith("amdgpu."):
            return _run_words(program, case, operands)
        return _run_lanes(program, case, operands, self.shape or MAIN_SHAPE)


@lru_cache(maxsize=16)
def _program(case: Any, shape: Shape | None, rocdl: bool) -> Program:
    try:
        conversion, to_llvm = kernels.pipeline(case.profile)
    except InputError:
        raise NotImplementedError(f"{case.profile} is no AMD chip's profile") from None
    if case.op == "convert" and case.profile.endswith("-saturate"):
        raise NotImplementedError(
            "convert is spelt with arith.truncf, which saturate-fp8-truncf clamps; "
            "the profile clamps only truncf itself"
        )
    if case.op.startswith("amdgpu."):
        if shape:
            raise NotImplementedError("the operation has one fixed shape")
        module, passes = kernels.kernel(case, rocdl=rocdl), to_llvm
    else:
        module = kernels.kernel(case, shape or MAIN_SHAPE, rocdl=rocdl)
        passes = conversion + to_llvm
        _refuse_if_left_alone(case, conversion)
    llvm_ir = mlir_toolchain.translate(mlir_toolchain.optimize(module, passes))
    # The option changes the lowering and not the chip.
    return _shared_program(llvm_ir, case.profile.removesuffix("-saturate"))


_shared_program = lru_cache(maxsize=16)(Program)  # A case's -saturate twin follows it closely.


def _refuse_if_left_alone(case: Any, conversion: tuple[str, ...]) -> None:
    """Asked of the main shape, so that to skip one shape only is an error and not unsupported."""
    with limits_declined():
        converted = mlir_toolchain.optimize(kernels.kernel(case, MAIN_SHAPE), conversion)
    left = _LEFT_ALONE.search(converted)
    if left or "amdgpu." not in converted:
        what = left[1] if left else "operation"
        raise NotImplementedError(f"convert-arith-to-amdgpu leaves this {what} alone")


def _run_lanes(program: Program, case: Any, operands: dict[str, Bits], shape: Shape) -> Bits:
    vectors, arranged, places = arrange(operands, shape)
    blank = np.zeros(vectors * prod(shape.lanes), storage(case.dst))
    outcomes = program.outcomes(vectors, list(arranged.values()), blank)
    return _worst(case, operands, [each[places] for each in outcomes])


def _run_words(program: Program, case: Any, operands: dict[str, Bits]) -> Bits:
    rows = len(operands["x"])
    blank = np.zeros((rows, _result_words(case, operands)), np.uint32)
    outcomes = program.outcomes(rows, list(map(np.ascontiguousarray, operands.values())), blank)
    words = pack(_worst(case, operands, [unpack(each, case.dst) for each in outcomes]), case.dst)
    return words[:, 0] if words.shape[1] == 1 else words


_known_result_words: dict[str, int] = {}


def _result_words(case: Any, operands: dict[str, Bits]) -> int:
    if case.id not in _known_result_words:
        elements = _expected(case, operands, slice(_WAVE)).bits
        _known_result_words[case.id] = pack(elements, case.dst).shape[1]
    return _known_result_words[case.id]


def _worst(case: Any, operands: dict[str, Bits], outcomes: list[Bits]) -> Bits:
    """Of two results that the hardware might give, a wrong one if there is one.

    So a lowering that relies on an unspecified result cannot pass by luck.
    """
    first, second = outcomes[0], outcomes[-1]
    differing = (first != second).reshape(len(first), -1).any(axis=1)
    if not differing.any():
        return first
    # Whole waves, since a row may read another's scale.
    waves = np.arange(len(first)) // _WAVE
    rows = np.flatnonzero(np.isin(waves, waves[differing], kind="table"))
    want, got = _expected(case, operands, rows), first[rows]
    right = (got == want.bits) | ((want.match == Match.EITHER) & (got == want.other))
    worst = first.copy()
    worst[rows] = np.where(right, second[rows], got)
    return worst


def _expected(case: Any, operands: dict[str, Bits], rows: Bits | slice) -> fpconform.Expected:
    names = {name: getattr(case, name) for name in ("profile", "rounding", "scale_format", "index")}
    chosen: dict[str, Any] = {name: values[rows] for name, values in operands.items()}
    return fpconform.expected(case.op, case.src, case.dst, **names, **chosen)


backend: Any = Route()
backend.profile = [chip + variant for chip in CHIPS for variant in ("", "-saturate")]
backend.routes = {name: Route(shape) for name, shape in SHAPES.items()}
backend.routes["rocdl"] = Route(rocdl=True)
backend.baseline = baseline_path("mlir-amdgpu")
backend.note = (
    "This checks the compiler, not the silicon: MLIR's lowering ran on the CPU, "
    "with fpconform's model in place of each AMD instruction."
)
