"""Sweeps: every input of a case, run in parts."""
