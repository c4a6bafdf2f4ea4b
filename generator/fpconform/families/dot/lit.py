"""The lit test that runs a product's calls on the CPU."""

from collections.abc import Mapping
from typing import Any

from fpconform.base.templates import render
from fpconform.families import ExecutedTests
from fpconform.families.dot.kernel import inexpressible, product_function
from fpconform.mlir.pipelines import TO_LLVM, TO_LOOPS
from fpconform.vectors.table import Table


def _test(table: Table, context: Mapping[str, Any]) -> bytes:
    multiply = product_function(table.case)
    return render("dot/execute.mlir", **context, multiply=multiply, to_llvm=TO_LOOPS + TO_LLVM)


LIT = ExecutedTests(inexpressible=inexpressible, test=_test)
