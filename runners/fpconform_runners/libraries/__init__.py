"""For each Python library, the call that a case stands for. Its runner and reproducer share it.

These modules import no heavy library: only those in standalone/ do.
"""
