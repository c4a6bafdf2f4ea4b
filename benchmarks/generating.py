"""The cost of `generate`, of its output, and of starting up."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from measure import FPCONFORM, Figure, best_seconds, run, run_alone, sizes

GENERIC = ("extf", "truncf", "convert", "scaling_*")
_IMPORT_NUMPY = (sys.executable, "-c", "import numpy")


def generate(scratch: Path) -> Iterator[Figure]:
    generic = [word for name in GENERIC for word in ("--op", name)]
    cost = run([*FPCONFORM, "generate", *generic, "-o", scratch / "generic"])
    yield Figure("generate, the five generic operations", cost.seconds, "s", at_most=30)
    yield Figure("  peak memory", cost.memory, "MB", at_most=1000)

    default = scratch / "default"
    cost = run([*FPCONFORM, "generate", "-o", default])
    yield Figure("generate, the default suite", cost.seconds, "s", at_most=60)
    yield Figure("  peak memory", cost.memory, "MB", at_most=1000)
    yield Figure("  disk", sum(sizes(default)), "MB", at_most=110)
    yield Figure("  largest MLIR file", max(sizes(default / "mlir")), "MB", at_most=2)
    cost = run(["make", "-C", default / "c"])
    yield Figure("  building the C harness", cost.seconds, "s", at_most=10)

    cost = run([*FPCONFORM, "generate", "--suite", "smoke", "-o", scratch / "smoke"])
    yield Figure("generate --suite smoke", cost.seconds, "s", at_most=3)
    yield Figure("  disk", sum(sizes(scratch / "smoke")), "MB", at_most=5)


def start_up(scratch: Path) -> Iterator[Figure]:
    command = [*FPCONFORM, "--help"]
    (seconds,) = best_seconds(partial(subprocess.run, command, capture_output=True, check=True))
    yield Figure("fpconform --help", seconds, "s", at_most=0.3)

    backend = scratch / "widen.py"  # ml_dtypes' own import takes several times numpy's.
    backend.write_text("backend = lambda case, x: x.astype('uint16') << 8")
    case = ("--op", "extf", "--src", "e5m2", "--dst", "f16")
    commands = {
        "check of one small case": ([*FPCONFORM, "check", f"{backend}:backend", *case], 4),
        "list backends": ([*FPCONFORM, "list", "backends"], 10),
    }
    for title, (command, aim) in commands.items():
        rounds = [[run_alone(command), run_alone(_IMPORT_NUMPY)] for _ in range(7)]
        ours, numpy = np.min(rounds, axis=0)
        seconds, cpu_seconds, _ = ours / numpy
        yield Figure(f"{title}, CPU time over that of importing numpy", cpu_seconds, "x", aim)
        yield Figure("  the same in wall time", seconds, "x")
