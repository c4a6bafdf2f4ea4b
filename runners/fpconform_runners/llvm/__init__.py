"""From LLVM IR to code that runs."""
