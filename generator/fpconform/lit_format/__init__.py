"""lit's test format for the MLIR suite. It is apart from lit.cfg.py because lit pickles it.

`generate` copies this package into the suite. So it needs only the standard library and lit, and
imports its own modules by relative names.
"""

from typing import Any

Json = dict[str, Any]
"""A part of tests.json, which fpconform's render/lit/listing.py writes."""

EXECUTED = ("execute", "vector", "convertf")
"""The folders of the tests that run a case through the pipeline."""

LOWERING_COVERAGE = "lit"
"""Marks a baseline's entry for a lowering test, whose path the entry has in place of a case."""
