"""MLIR as text, and the LLVM that runs it: for lit tests, runners and reproducers."""
