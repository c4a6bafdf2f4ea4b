"""The module that IREE compiles for a case, and its compiler's flags."""

from fpconform.kernels import product_kernel
from fpconform_runners.common.cases import DOTS, Case
from fpconform_runners.common.templates import render
from fpconform_runners.mlir.arith import convert_function, operand_bits, width

FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",  # The same answers on every machine of one architecture.
    "--iree-input-demote-f64-to-f32=false",
    "--mlir-disable-threading",  # -j decides how many cores are used.
)


def module(case: Case) -> str:
    """A module whose @run maps tensors of raw bits to one of raw bits."""
    if case.op in DOTS:
        # The named operations take tensors of floats, which IREE packs only in static shapes.
        whole_bytes = width(case.src) == width(case.src2) == 8
        return product_kernel(case, named=whole_bytes).replace("@multiply", "@run")
    arrays = {**operand_bits(case), "out": width(case.dst)}
    return render("mlir/iree.mlir", convert=convert_function(case), arrays=arrays)
