"""The known faults of the built-in backends."""

from pathlib import Path


def baseline_path(backend: str) -> Path:
    return Path(__file__).with_name(f"{backend}.toml")


# The `fpconform.baselines` entry points, which `generate --baseline builtin` reads.
MLIR_LIT = baseline_path("mlir-lit")
MLIR_APFLOAT = baseline_path("mlir-apfloat")
MLIR_EXPAND = baseline_path("mlir-expand")
MLIR_EMULATE = baseline_path("mlir-emulate")
UPSTREAM = baseline_path("upstream")
