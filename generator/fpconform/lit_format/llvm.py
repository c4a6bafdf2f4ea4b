"""A generated suite has a copy of `fpconform.mlir.llvm` in this module's place."""

from fpconform.mlir.llvm import INVERTED, UNCHANGED, Llvm, pipeline_limit

__all__ = ["INVERTED", "UNCHANGED", "Llvm", "pipeline_limit"]
