"""The cost of sweeping every input, over the backend's own time in the same run."""

import subprocess
import time
from collections.abc import Iterator, Sequence
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import ml_dtypes
import numpy as np

from measure import FPCONFORM, MB, Figure, run

HERE = Path(__file__).resolve().parent
CASE = ("--op", "truncf", "--src", "f32", "--dst", "f8E5M2")
CHUNK = 1 << 17


def _check(backend: str | Path, *options: str | Path) -> list[str | Path]:
    return [*FPCONFORM, "check", backend, *CASE, "--sweep", *options]


def _timed(name: str) -> str:
    return f"{HERE / 'timed.py'}:{name}"


def _over_own_time(
    title: str, command: Sequence[str | Path], target: float, folder: Path
) -> Iterator[Figure]:
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True, text=True)
    own, whole = map(float, done.stderr.split())
    yield Figure(title, whole, "s")
    yield Figure("  over the backend's own time", whole / own, "x", at_most=target)


def sweep_c(scratch: Path) -> Iterator[Figure]:
    run([*FPCONFORM, "generate", *CASE, "--emit", "c", "-o", scratch])
    suite, backend, library = scratch / "c", scratch / "backend.o", scratch / "backend.so"
    flags = ("-O2", "-fno-tree-vectorize", "-fPIC", "-I", suite)
    run(["cc", *flags, "-c", HERE / "scalar_backend.c", "-o", backend])
    run(["cc", "-shared", backend, "-o", library])
    run(["make", "-C", suite, "harness", f"BACKEND={backend}"])
    harness: list[str | Path] = [suite / "build/harness", "--sweep"]
    yield from _over_own_time("sweep, scalar C in the harness", harness, 1.3, suite)
    yield from _over_own_time("sweep, scalar C as a shared library", _check(library), 1.7, suite)


def sweep_python(scratch: Path) -> Iterator[Figure]:
    yield from _over_own_time("sweep, ml_dtypes", _check(_timed("ml_dtypes")), 1.2, scratch)
    ours, ratio = _over_own_time("sweep, torch", _check(_timed("torch")), 1.75, scratch)
    yield from (ours, ratio)
    usual = _torch_against_ml_dtypes()
    yield Figure("the usual way: torch against ml_dtypes", usual, "s")
    yield Figure("  over our sweep of torch", usual / ours.value, "x", at_least=4)


def _torch_against_ml_dtypes() -> float:
    """In chunks, and with NaNs compared by class."""
    torch = import_module("torch")
    torch.set_num_threads(1)
    offsets, start, differing = np.arange(CHUNK, dtype=np.uint32), time.perf_counter(), 0
    with np.errstate(all="ignore"):
        for first in range(0, 1 << 32, CHUNK):
            x = (offsets + first).view(np.float32)
            got = torch.from_numpy(x).to(torch.float8_e5m2).view(torch.uint8).numpy()
            want = x.astype(ml_dtypes.float8_e5m2).view(np.uint8)
            both_nan = (got & 0x7F > 0x7C) & (want & 0x7F > 0x7C)
            differing += int(np.count_nonzero((got != want) & ~both_nan))
    if differing:
        raise SystemExit(f"torch and ml_dtypes differ on {differing} inputs")
    return time.perf_counter() - start


def sweep_fma(scratch: Path) -> Iterator[Figure]:
    for source in ("f8E5M2", "f8E4M3FN"):
        command = [*FPCONFORM, "check", _timed("fma"), "--op", "fma", "--src", source, "--sweep"]
        runs = [subprocess.run(command, capture_output=True, check=True) for _ in range(5)]
        own, whole = np.min([list(map(float, done.stderr.split())) for done in runs], axis=0)
        yield Figure(f"sweep of fma's 2^24 triples of {source}, in numpy", whole, "s")
        yield Figure("  over the backend's own time", whole / own, "x", at_most=2)
        yield Figure(
            "  peak memory", run(command, stderr=subprocess.DEVNULL).memory, "MB", at_most=300
        )


def sweep_scaling(scratch: Path) -> Iterator[Figure]:
    turns = [[run(_check("ml_dtypes", "-j", workers)) for workers in "12"] for _ in range(3)]
    one, two = (min(costs, key=attrgetter("seconds")) for costs in zip(*turns, strict=True))
    yield Figure("sweep, two workers against one", one.seconds / two.seconds, "x", at_least=1.7)
    yield Figure("  peak memory with one worker", one.memory, "MB")
    short = run(_check("ml_dtypes", "--shard", "1/8"))
    yield Figure("  more than for an eighth of it", max(one.memory - short.memory, 0), "MB", 10)

    report = scratch / "report.json"
    wrong = run(_check(_timed("wrong_everywhere"), "--shard", "1/32", "--json", report), status=1)
    more = max(wrong.memory - one.memory, 0)
    yield Figure("  more for a backend that is wrong everywhere", more, "MB", at_most=100)
    yield Figure("  its report", report.stat().st_size / MB, "MB", at_most=1)
