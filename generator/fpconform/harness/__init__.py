"""Calls a backend and judges its answers.

`check` imports this package, and `generate` copies it into the pytest suite. So it needs only
numpy, and imports its own modules by relative names.
"""
