"""Runs the benchmarks named on the command line, or all. Exits with 1 if a target is missed."""

import os
import sys
import tempfile
from pathlib import Path

import answering
import auditing
import compiling
import generating
import multiplying
import sweeping
import verifying

BENCHMARKS = {
    each.__name__: each
    for each in (
        generating.generate,
        generating.start_up,
        answering.expected,
        answering.expected_scaled,
        sweeping.sweep_c,
        sweeping.sweep_python,
        sweeping.sweep_scaling,
        multiplying.products,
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
    missed = False
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            for figure in BENCHMARKS[name](Path(scratch)):
                print(figure, flush=True)
                missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
