"""The cost of `generate`, of its output, and of starting up."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import first_release
from measure import FPCONFORM, Figure, best_seconds, cpu_side_by_side, run, sizes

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
    ours, peer = cpu_side_by_side(
        [*FPCONFORM, "generate", "-o", scratch / "again"],
        [*first_release.install(scratch), "generate", "-o", scratch / "released"],
    )
    title = f"  CPU time, over that of the smaller suite of {first_release.COMMIT}"
    yield Figure(title, ours / peer, "x", at_most=1)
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
