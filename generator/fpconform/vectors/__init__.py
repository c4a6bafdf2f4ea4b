"""Chooses inputs, and writes tables as vector files."""
