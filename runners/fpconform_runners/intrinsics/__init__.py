"""LLVM IR's conversions of narrow formats."""
