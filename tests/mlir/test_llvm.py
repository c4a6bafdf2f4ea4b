"""What the messages of LLVM's tools say of a pipeline."""

import pytest

from fpconform.mlir.llvm import pipeline_limit

UNLOWERED = "<stdin>:3:8: error: failed to legalize operation 'arith.extf'"
INVALID = "<stdin>:4:8: error: 'arith.trunci' op operand type 'i64' is cast incompatible"


def test_an_unlowered_operation_is_a_limit():
    assert pipeline_limit(UNLOWERED) == "the pipeline cannot lower arith.extf"


@pytest.mark.parametrize("errors", [INVALID, f"{INVALID}\n{UNLOWERED}", "error: out of memory"])
def test_invalid_ir_and_unknown_errors_are_not(errors):
    assert pipeline_limit(errors) is None
