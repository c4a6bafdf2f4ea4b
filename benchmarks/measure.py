"""How the benchmarks time commands and report figures."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

FPCONFORM = (sys.executable, "-m", "fpconform")
MB = 1e6

_SAMPLE_SECONDS = 0.2


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least or 0) <= self.value <= (self.at_most or self.value)

    def __str__(self) -> str:
        target = f"<= {self.at_most:g}" if self.at_most else ""
        target += f">= {self.at_least:g}" if self.at_least else ""
        verdict = "" if self.met else "  MISSED"
        return f"{self.name:<62}{self.value:>9.2f} {self.unit:<3} {target}{verdict}".rstrip()


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: float
    """The peak of the summed resident memory of the command and its children, in MB."""


def childrens_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def run(
    command: Sequence[str | os.PathLike[str]], status: int = 0, stderr: int | None = None
) -> Cost:
    start, cpu_start = time.perf_counter(), childrens_cpu_seconds()
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr)
    peak, found = 0, None
    while found is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            found = process.wait(_SAMPLE_SECONDS)
    if found != status:
        raise SystemExit(f"{command} exited with {found}")
    return Cost(time.perf_counter() - start, childrens_cpu_seconds() - cpu_start, peak / MB)


def run_alone(command: Sequence[str | os.PathLike[str]], status: int = 0) -> Cost:
    """With exact times. Its memory is the exact peak of the largest process, as Linux counts it."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, ending, usage = os.wait4(process.pid, 0)
    if (found := os.waitstatus_to_exitcode(ending)) != status:
        raise SystemExit(f"{command} exited with {found}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu_seconds, usage.ru_maxrss * 1024 / MB)


def best_seconds(
    *functions: Callable[[], object],
    repeats: int = 7,
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """The best time of each. They take turns, so that the machine's load is the same for all."""
    best = [float("inf")] * len(functions)
    for _ in range(repeats):
        for number, function in enumerate(functions):
            start = clock()
            function()
            best[number] = min(best[number], clock() - start)
    return best


def sizes(folder: Path) -> list[float]:
    return [path.stat().st_size / MB for path in folder.rglob("*") if path.is_file()]
