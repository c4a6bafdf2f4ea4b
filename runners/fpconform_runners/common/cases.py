"""What the runners of libraries with a plain cast have in common."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

CASTS = ("extf", "truncf", "convert")


def how_to_get(extra: str) -> str:
    return f"install fpconform's `{extra}` extra (in a clone: pip install '.[{extra}]')"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around imports. `fpconform list backends` prints the message."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}: {how_to_get(extra)}") from None


def baseline_path(backend: str) -> Path:
    return Path(__file__).parent / "baselines" / f"{backend}.toml"


def require_cast(library: str, case: Any, formats: Container[str]) -> None:
    """Decline anything but a cast between two of `formats`."""
    if case.op not in CASTS:
        raise NotImplementedError(f"{library} has no cast for {case.op}")
    for name in (case.src, case.dst):
        if name not in formats:
            raise NotImplementedError(f"{library} has no {name}")


def require_rounding(library: str, case: Any, roundings: Container[str]) -> None:
    if case.rounding not in roundings:
        raise NotImplementedError(f"{library} does not round {case.rounding} into {case.dst}")


# The `fpconform.baselines` entry points, which `generate --baseline builtin` reads.
MLIR_LIT, MLIR_APFLOAT, MLIR_EXPAND = map(
    baseline_path, ("mlir-lit", "mlir-apfloat", "mlir-expand")
)
