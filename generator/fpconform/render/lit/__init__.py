"""The MLIR suite, for lit."""
