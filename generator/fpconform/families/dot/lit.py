"""The lit test that runs a product's calls on the CPU."""

from fpconform.families import ExecutedTests
from fpconform.families.dot.kernel import inexpressible, product_function
from fpconform.mlir.pipelines import TO_LLVM, TO_LOOPS

LIT = ExecutedTests(
    inexpressible=inexpressible,
    template="dot/execute.mlir",
    context=lambda case: {"multiply": product_function(case), "to_llvm": TO_LOOPS + TO_LLVM},
)
