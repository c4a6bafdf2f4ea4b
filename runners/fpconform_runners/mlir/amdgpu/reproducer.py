"""A wrong answer of `mlir-amdgpu` as a lit test, which runs the lowered kernel on the CPU."""

import re
from collections.abc import Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np

import fpconform
from fpconform import Match, kernels
from fpconform.kernels import Pipeline, Shape
from fpconform_runners.common.cases import Case
from fpconform_runners.common.templates import render
from fpconform_runners.llvm.native import Build
from fpconform_runners.mlir.amdgpu.routes import (
    OPERAND_ORDER,
    ROCDL,
    SHAPES,
    WAVE,
    built_in_profile,
    expected_on_chip,
)
from fpconform_runners.mlir.arith import scale_type, storage, width, without_loop
from fpconform_runners.mlir.lanes import Bits, scale_owners
from fpconform_runners.mlir.reproducers.passes import error_test

# A host's own instruction for bf16 may flush subnormals, and its library may lack the function.
_EXPAND_OPTIONS = "include-f8e8m0=true include-bf16=true"

_SIGNATURE = re.compile(r"func\.func @convert\((.*?)\) -> (\S+)")
_PARAMETER = re.compile(r"%\w+: ([^,]+)")
_READS_OTHER_LANES = ("amdgpu.scaled_ext_packed8", "amdgpu.scaled_ext_packed16")

# Every narrow format has these values. With two odd periods, no word or row repeats another.
_ORDINARY_VALUES = (1.0, 3.0, 0.5, 2.0, 6.0, 1.5, 4.0)
_ORDINARY_EXPONENTS = range(-8, 9)
_FOUR_ORDINARY_SCALES = 0x807F7E7D
_SCALE_BIAS = 127


class _Call(NamedTuple):
    title: str

    operands: Mapping[str, Bits]
    """The operands as @convert takes them."""

    expected: fpconform.Expected
    """The model's answers, whose first row has the call's results."""


def reproducer(case: Case, wrong: Any) -> tuple[str, str, bool]:
    if case.profile != built_in_profile(case):
        raise NotImplementedError("the test's instructions follow a built-in profile")
    module, (conversion, to_llvm) = _lowering(case, wrong.route)
    row = {name: wrong.operands[name] for name in OPERAND_ORDER if name in wrong.operands}
    if case.op.startswith("amdgpu."):
        calls = _calls_on_words(case, row)
    else:
        calls = _calls_on_lanes(case, row, SHAPES[wrong.route])

    convert = without_loop(module)
    signature = _SIGNATURE.search(convert)
    assert signature
    types = dict(zip(row, _PARAMETER.findall(signature[1]), strict=True))
    text = render(
        "mlir/amdgpu/reproducer.mlir",
        passes=[kernels.for_lit([argument]) for argument in conversion + to_llvm],
        scale_sel=case.index if case.op in _READS_OTHER_LANES else None,
        convert=convert,
        stand_ins=kernels.stand_ins(case),
        types=types,
        result=signature[2],
        result_sizes=_sizes(signature[2]),
        result_bits=prod(_sizes(signature[2])),
        bits=width(case.dst),
        nans=wrong.nans,
        calls=[
            {
                "title": call.title,
                "literals": {name: _literal(call.operands[name], types[name]) for name in types},
                "patterns": _patterns(call.expected, width(case.dst), wrong.nans),
            }
            for call in calls
        ],
    )
    return "mlir", text, True


def for_error(case: Case, failure: Any) -> tuple[str, str]:
    module, (conversion, to_llvm) = _lowering(case, failure.route)
    if failure.tool == "llc":
        raise NotImplementedError("llc compiled stubs for this host, not the chip's code")
    first = kernels.for_lit(["mlir-opt", *conversion])
    return error_test(module, first, to_llvm, Build(), failure.tool)


def _lowering(case: Case, route: str) -> tuple[str, Pipeline]:
    if route not in SHAPES and route != ROCDL:
        raise NotImplementedError(f"the backend has no route {route}")
    passes = kernels.pipeline(built_in_profile(case), expand_options=_EXPAND_OPTIONS)
    if case.op.startswith("amdgpu."):
        return kernels.kernel(case, rocdl=route == ROCDL), passes._replace(conversion=())
    return kernels.kernel(case, SHAPES[route]), passes


def _calls_on_words(case: Case, row: Mapping[str, tuple[int, ...]]) -> list[_Call]:
    rows = {"The failing row.": row}
    if case.op in _READS_OTHER_LANES:  # The failure's scale may have been another lane's.
        rows["The same, under four different scales."] = {**row, "scale": (_FOUR_ORDINARY_SCALES,)}
    calls = []
    for title, words in rows.items():
        operands = {name: np.array(given, np.uint32) for name, given in words.items()}
        wave = {name: np.tile(bits, (WAVE, 1)).squeeze() for name, bits in operands.items()}
        calls.append(_Call(title, operands, expected_on_chip(case, wave)))
    return calls


def _calls_on_lanes(case: Case, row: Mapping[str, tuple[int, ...]], shape: Shape) -> list[_Call]:
    """Whole vectors, since a report does not say which lane was wrong or what was beside it."""
    owners = scale_owners(shape)
    counts = {"x": len(owners), "scale": owners.max() + 1}
    formats = {"x": case.src, "scale": scale_type(case)}
    failing = {name: np.full(counts[name], row[name][0], storage(formats[name])) for name in row}
    vectors = {"The failing input, in every lane.": failing}
    if len(owners) > 1:
        ordinary = _ordinary(case, owners, is_scaled="scale" in row)
        vectors["Neighbours that differ, to show which lane gets what."] = ordinary
    calls = []
    for title, operands in vectors.items():
        lanes = dict(operands)
        if "scale" in lanes:
            lanes["scale"] = lanes["scale"][owners]
        calls.append(_Call(title, operands, expected_on_chip(case, lanes)))
    return calls


def _ordinary(case: Case, owners: Bits, *, is_scaled: bool) -> dict[str, Bits]:
    """Operands that give ordinary results. `owners` has the number of each lane's scale."""
    values = np.resize(_ORDINARY_VALUES, len(owners))
    if not is_scaled:
        return {"x": _codes(values, case.src)}
    exponents = np.resize(_ORDINARY_EXPONENTS, owners.max() + 1)
    if width(case.dst) <= 8:
        values = np.ldexp(values, exponents[owners])
    if scale_type(case) == "f8E8M0FNU":
        scale = (exponents + _SCALE_BIAS).astype(np.uint8)
    else:
        scale = _codes(np.ldexp(1.0, exponents), case.scale_format)
    return {"x": _codes(values, case.src), "scale": scale}


def _codes(values: Bits, format_name: str) -> Bits:
    """The codes of values that the format holds exactly."""
    in_f32 = values.astype(np.float32).view(np.uint32)
    if width(format_name) <= 8:
        return fpconform.expected("truncf", "f32", format_name, in_f32).bits
    if format_name == "bf16":
        return (in_f32 >> 16).astype(np.uint16)
    return values.astype(f"float{width(format_name)}").view(storage(format_name))


def _sizes(integer_type: str) -> list[int]:
    """The dimensions of one of MLIR's integer types or vectors, and then an element's bits."""
    return list(map(int, re.findall(r"\d+", integer_type)))


def _literal(codes: Bits, integer_type: str) -> str:
    *dimensions, _ = _sizes(integer_type)
    texts = np.array([hex(code) for code in codes.tolist()])
    if len(set(texts)) == 1:
        return f"dense<{texts[0]}>" if dimensions else str(texts[0])
    return "dense<{}>".format(str(texts.reshape(dimensions).tolist()).replace("'", ""))


def _patterns(expected: fpconform.Expected, bits: int, nans: Any) -> list[str]:
    """What FileCheck accepts of each result. The test prints `NaN` only if it has `nans`."""

    def text(code: int) -> str:
        is_nan = nans and nans.low <= code & nans.mask <= nans.high
        return "NaN" if is_nan else f"0x{code:0{(bits + 3) // 4}x}"

    # A wave's rows are all alike, and the test stands for the first.
    row = 0 if expected.bits.ndim > 1 else slice(None)
    columns = (column[row].tolist() for column in (expected.match, expected.bits, expected.other))
    patterns = []
    for match, code, other in zip(*columns, strict=True):
        if match == Match.EXACT:
            patterns.append(text(code))
        elif match == Match.EITHER:
            patterns.append(f"{{{{{text(code)}|{text(other)}}}}}")
        else:
            patterns.append("NaN" if match == Match.ANY_NAN and nans else "{{[^ ]+}}")
    return patterns
