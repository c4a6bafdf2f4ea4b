"""Runs the benchmarks named on the command line, or all. Exits with 1 if a target is missed."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import answering
import auditing
import compiling
import generating
import multiplying
import quantising
import sweeping
import verifying

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        generating.generate,
        generating.start_up,
        answering.expected,
        answering.expected_sizes,
        answering.expected_scaled,
        quantising.expected_tensors,
        quantising.check_quantiser,
        sweeping.sweep_c,
        sweeping.sweep_python,
        sweeping.sweep_fma,
        sweeping.sweep_scaling,
        multiplying.products,
        multiplying.expected_products,
        auditing.audit,
        compiling.compile_amdgpu,
        compiling.compile_audit,
        verifying.verify,
    )
}


def main(names: list[str]) -> int:
    if not BENCHMARKS.keys() >= set(names):
        raise SystemExit(f"choose from {', '.join(BENCHMARKS)}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    if len(names) != 1:  # A command's peak memory starts at that of the process that runs it.
        runs = [subprocess.run([sys.executable, __file__, name]) for name in names or BENCHMARKS]
        return int(any(done.returncode for done in runs))
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for figure in BENCHMARKS[names[0]](Path(scratch)):
            print(figure, flush=True)
            missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
