"""The cost of the C harness's sweep, over a scalar backend's own time in the same run."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import FPCONFORM, Figure, run

CASE = ("--op", "truncf", "--src", "f32", "--dst", "f8E5M2")
BACKEND = Path(__file__).resolve().with_name("scalar_backend.c")


def c_sweep(scratch: Path) -> Iterator[Figure]:
    run([*FPCONFORM, "generate", *CASE, "--emit", "c", "-o", scratch])
    suite, backend = scratch / "c", scratch / "backend.o"
    run(["cc", "-O2", "-fno-tree-vectorize", "-I", suite, "-c", BACKEND, "-o", backend])
    run(["make", "-C", suite, "harness", f"BACKEND={backend}"])

    command = [str(suite / "build/harness"), "--sweep"]
    done = subprocess.run(command, cwd=suite, capture_output=True, check=True, text=True)
    own, whole = map(float, done.stderr.split())
    yield Figure("C harness, sweeping f32 with a scalar backend", whole, "s")
    yield Figure("  over the backend's own time", whole / own, "x", at_most=1.25)
