"""The inputs of the block operations."""
