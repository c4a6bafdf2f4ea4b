"""The cost of `generate`, of its output, and of `fpconform.expected`."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np

import first_release
import fpconform
from measure import FPCONFORM, Figure, best_seconds, run, sizes

GENERIC = ("extf", "truncf", "convert", "scaling_*")


def generate(scratch: Path) -> Iterator[Figure]:
    generic = [word for name in GENERIC for word in ("--op", name)]
    cost = run([*FPCONFORM, "generate", *generic, "-o", scratch / "generic"])
    yield Figure("generate, the five generic operations", cost.seconds, "s", at_most=30)
    yield Figure("  peak memory", cost.memory, "MB", at_most=1000)

    default = scratch / "default"
    cost = run([*FPCONFORM, "generate", "-o", default])
    yield Figure("generate, the default suite", cost.seconds, "s", at_most=60)
    yield Figure("  peak memory", cost.memory, "MB", at_most=1000)
    yield Figure("  disk", sum(sizes(default)), "MB", at_most=100)
    peer = run([*first_release.install(scratch), "generate", "-o", scratch / "released"])
    title = f"  CPU time, over that of the smaller suite of {first_release.COMMIT}"
    yield Figure(title, cost.cpu_seconds / peer.cpu_seconds, "x", at_most=1)
    yield Figure("  largest MLIR file", max(sizes(default / "mlir")), "MB", at_most=2)
    cost = run(["make", "-C", default / "c"])
    yield Figure("  building the C harness", cost.seconds, "s", at_most=10)

    cost = run([*FPCONFORM, "generate", "--suite", "smoke", "-o", scratch / "smoke"])
    yield Figure("generate --suite smoke", cost.seconds, "s", at_most=3)
    yield Figure("  disk", sum(sizes(scratch / "smoke")), "MB", at_most=2)


def start_up(scratch: Path) -> Iterator[Figure]:
    command = [*FPCONFORM, "--help"]
    (seconds,) = best_seconds(partial(subprocess.run, command, capture_output=True, check=True))
    yield Figure("fpconform --help", seconds, "s", at_most=0.3)


def expected(scratch: Path) -> Iterator[Figure]:
    random = np.random.default_rng(0)
    samples = {
        "random bits": random.integers(0, 1 << 32, 1 << 24, np.uint32).view(np.float32),
        "normal deviates": random.standard_normal(1 << 24, np.float32),
    }
    for name, x in samples.items():
        with np.errstate(all="ignore"):
            ours, theirs = best_seconds(
                partial(fpconform.expected, "truncf", "f32", "f8E4M3FN", x),
                partial(x.astype, ml_dtypes.float8_e4m3fn),
            )
        title = f"expected against ml_dtypes' astype, 2^24 {name}"
        yield Figure(title, theirs / ours, "x", at_least=2)
