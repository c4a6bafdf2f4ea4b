"""Finds and calls a backend: a Python function, a shared library or a program."""
