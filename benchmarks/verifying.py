"""The cost of `verify --any-inputs` on long logs."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np

from measure import FPCONFORM, Figure, run_alone

CASE = "truncf-f32-f8E5M2-ocp-nearest_even"
ROWS = (1_000_000, 10_000_000)
LOGS = {
    "hex": ("log.hex", False),
    "csv": ("log.csv", False),
    "npz": ("log.npz", False),
    "hex, all wrong": ("log.hex", True),
}

_LINES = {".hex": ("// x result\n", "{:08x} {:02x}\n"), ".csv": ("x,result\n", "{:#x},{:#x}\n")}


def verify(scratch: Path) -> Iterator[Figure]:
    for title, (name, wrong) in LOGS.items():
        seconds = []
        for rows in ROWS:
            # In another process, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(_write_log, scratch / name, rows, wrong).result()
            command = [*FPCONFORM, "verify", str(scratch / name), "--case", CASE, "--any-inputs"]
            cost = run_alone(command, status=int(wrong))
            seconds.append(cost.cpu_seconds)
            yield Figure(
                f"verify --any-inputs, {rows:,} rows of {title}: CPU", cost.cpu_seconds, "s"
            )
            yield Figure("  peak memory", cost.memory, "MB", at_most=300)
        yield Figure("  ten times the rows take", seconds[1] / seconds[0], "x", at_most=11)


def _write_log(path: Path, rows: int, wrong: bool) -> None:
    x = np.random.default_rng(0).integers(0, 1 << 32, rows, np.uint32)
    with np.errstate(all="ignore"):
        result = x.view(np.float32).astype(ml_dtypes.float8_e5m2).view(np.uint8)
    if wrong:
        result ^= 0x40
    if path.suffix == ".npz":
        np.savez_compressed(path, x=x, result=result)
        return
    header, line = _LINES[path.suffix]
    with path.open("w") as file:
        file.write(header)
        file.writelines(map(line.format, x.tolist(), result.tolist()))
