"""Small tests to copy into llvm-project."""
