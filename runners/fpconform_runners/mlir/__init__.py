"""What the MLIR and IREE backends compile and call. Importing it needs no LLVM."""
