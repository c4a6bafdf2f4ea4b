"""A product as an operation of MLIR's linalg dialect. templates/dot/kernel.mlir.j2 prints it."""

from fpconform.base.templates import render
from fpconform.families.dot.operations import block_of
from fpconform.mlir.arith import missing_type, operand_formats
from fpconform.model.cases import Case
from fpconform.model.formats import F8E8M0FNU, F32


def inexpressible(case: Case) -> str | None:
    """Why MLIR cannot express this product, if it cannot."""
    if case.scale_format == F32:
        return "MLIR has no product with f32 scales: arith.scaling_extf keeps only their exponents"
    if case.scale_format != F8E8M0FNU:
        return f"arith.scaling_extf reads a scale as {F8E8M0FNU.name}, not {case.scale_format.name}"
    return missing_type([*operand_formats(case).values(), case.target])


def product_function(case: Case, *, named: bool = False) -> str:
    if reason := inexpressible(case):
        raise NotImplementedError(reason)
    context = {"operands": operand_formats(case), "target": case.target, "block": block_of(case)}
    return render("dot/kernel.mlir", **context, named=named).decode()
