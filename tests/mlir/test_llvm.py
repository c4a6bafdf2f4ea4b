"""What the messages of LLVM's tools say of a pipeline."""

from pathlib import Path

import pytest

from fpconform.mlir.llvm import Llvm, pipeline_limit
from support import llvm_tool

UNLOWERED = "<stdin>:3:8: error: failed to legalize operation 'arith.extf'"
INVALID = "<stdin>:4:8: error: 'arith.trunci' op operand type 'i64' is cast incompatible"


def test_an_unlowered_operation_is_a_limit():
    assert pipeline_limit(UNLOWERED) == "the pipeline cannot lower arith.extf"


@pytest.mark.parametrize("errors", [INVALID, f"{INVALID}\n{UNLOWERED}", "error: out of memory"])
def test_invalid_ir_and_unknown_errors_are_not(errors):
    assert pipeline_limit(errors) is None


@pytest.mark.parametrize("spelling", ["{}", "vector<8x{}>", "tensor<2x3x{}>"])
def test_a_type_that_the_tool_lacks_is_named_wherever_it_stands(spelling):
    llvm = Llvm(Path(llvm_tool("mlir-opt")))
    source = f"func.func private @f({spelling}, f8E5M2)".format("f8E7M0FNUZ")
    assert llvm.unknown_name(source, "") == "mlir-opt has no type f8E7M0FNUZ"
