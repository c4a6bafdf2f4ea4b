"""The cost of `audit`."""

import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from measure import FPCONFORM, Figure, best_seconds, run, run_alone

LIBRARIES = ("ml_dtypes", "torch", "jax", "onnxruntime")


def audit(scratch: Path) -> Iterator[Figure]:
    if missing := [name for name in LIBRARIES if not find_spec(name)]:
        raise SystemExit(f"the audit benchmark needs {', '.join(missing)}")
    cost = run([*FPCONFORM, "audit", *LIBRARIES], status=1)  # Three of them have known faults.
    yield Figure("audit of ml_dtypes, torch, jax and onnxruntime", cost.seconds, "s", at_most=30)
    commands = ([*FPCONFORM, "audit", "ml_dtypes"], [sys.executable, "-c", "import ml_dtypes"])
    ours, importing = best_seconds(*(partial(run_alone, command) for command in commands))
    yield Figure("audit of ml_dtypes", ours, "s")
    yield Figure("  over the time of importing ml_dtypes", ours / importing, "x", at_most=8)
    cost = run([*FPCONFORM, "audit", "--profile", "ocp", "--profile", "onnx-24"])
    yield Figure("audit of two profiles", cost.seconds, "s")
