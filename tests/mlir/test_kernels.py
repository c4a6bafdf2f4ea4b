"""The conversion's IR, and the cases that have none."""

from dataclasses import replace

import numpy as np
import pytest

from fpconform.catalog.registry import build_table, find_case
from fpconform.harness.answers import Match
from fpconform.mlir.arith import ARITH_CASTS
from fpconform.mlir.loop import Shape, arith_function
from fpconform.render.forms import Options
from fpconform.render.lit.suite import MlirSuite
from fpconform.vectors.coverage import Coverage
from support import llvm_tool, run


@pytest.mark.parametrize("shape", [(), (2, 8)])
@pytest.mark.parametrize(
    ("names", "operation"),
    [
        (("truncf", "f64", "f6E3M2FN", "mlir", "nearest_away"), "truncf %0 to_nearest_away :"),
        (("convert", "f8E5M2", "f8E4M3FN", "mlir", "upward"), "truncf %1 upward :"),
        (("convert", "f4E2M1FN", "f8E4M3FN"), "arith.extf %0 :"),
        (("scaling_extf", "f4E2M1FN", "bf16", "mlir", None, "f32"), "scaling_extf %0, %1 :"),
        (("scaling_truncf", "f16", "f8E5M2", "mlir", "downward"), "truncf %0, %1 downward :"),
    ],
)
def test_kernels_are_valid(names, operation, shape):
    source = arith_function(ARITH_CASTS, find_case(*names), Shape(shape))
    printed = run(llvm_tool("mlir-opt"), input=source).stdout
    assert operation in printed
    assert ("vector<2x8x" in printed) == bool(shape)


def test_a_case_with_no_specified_result_cannot_pass():
    table = build_table(find_case("extf", "f4E2M1FN", "f32"), Coverage.SMOKE)
    match = np.full_like(table.answer.match, Match.UNSPECIFIED)
    table = replace(table, answer=replace(table.answer, match=match))
    (text,) = MlirSuite().render_case(table, Options("", "apfloat")).files.values()
    assert b"specifies no result for these inputs\n// UNSUPPORTED: true\n// RUN: false\n" in text
