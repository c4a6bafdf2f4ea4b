"""Baselines: the faults that a CI job accepts for now, and the cases that it must keep."""
