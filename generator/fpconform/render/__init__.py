"""Turns tables into vector files and pytest, MLIR and C suites."""
