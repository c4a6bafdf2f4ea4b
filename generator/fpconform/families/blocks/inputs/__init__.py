"""Chooses the inputs of each block operation."""
