"""The cost of `audit`."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from measure import FPCONFORM, Figure, run

LIBRARIES = ("ml_dtypes", "torch", "jax", "onnxruntime")


def audit(scratch: Path) -> Iterator[Figure]:
    if missing := [name for name in LIBRARIES if not find_spec(name)]:
        raise SystemExit(f"the audit benchmark needs {', '.join(missing)}")
    cost = run([*FPCONFORM, "audit", *LIBRARIES], status=1)  # Three of them have known faults.
    yield Figure("audit of ml_dtypes, torch, jax and onnxruntime", cost.seconds, "s", at_most=30)
    cost = run([*FPCONFORM, "audit", "ml_dtypes"])
    yield Figure("audit of ml_dtypes", cost.seconds, "s", at_most=3)
    cost = run([*FPCONFORM, "audit", "--profile", "ocp", "--profile", "onnx-24"])
    yield Figure("audit of two profiles", cost.seconds, "s")
