"""IREE's llvm-cpu target, on tensors of integers."""

import os
import re
import signal
import subprocess
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import Template

from fpconform_runners.frameworks import baseline_path, needs_extra
from fpconform_runners.mlir_cpu import arith_kernel, storage, width
from fpconform_runners.mlir_lanes import Bits

with needs_extra("iree"):
    from iree import runtime
    from iree.compiler.tools.binaries import find_tool

_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",  # The same answers on every machine of one architecture.
    "--iree-input-demote-f64-to-f32=false",
    "--mlir-disable-threading",  # -j decides how many cores are used.
)
_MODULE = Template(Path(__file__).with_suffix(".mlir.j2").read_text(), trim_blocks=True)
_NOT_LOWERED = re.compile(r"error: failed to legalize operation '([^']+)'")
_LONGEST_REASON = 160


def backend(case: Any, x: Bits, **operands: Bits) -> Bits:
    # IREE's integers are signless, and its Python bindings take them for signed.
    arrays = [each.view(f"i{each.itemsize}") for each in (x, *operands.values())]
    result: Bits = _load(case).run(*arrays).to_host().view(storage(case.dst)).copy()
    return result


@lru_cache(maxsize=4)
def _load(case: Any) -> Any:
    convert = arith_kernel(case).partition("func.func @run")[0]
    scale = {"scale": case.scale_format or "f8E8M0FNU"} if case.op.startswith("scaling_") else {}
    formats = {"x": case.src, **scale, "out": case.dst}
    arrays = {name: (width(each), 8 * storage(each).itemsize) for name, each in formats.items()}
    compiled = _compile(_MODULE.render(convert=convert, arrays=arrays))
    return runtime.load_vm_flatbuffer(compiled, driver="local-sync")


def _compile(module: str) -> bytes:
    done = subprocess.run(
        [find_tool("iree-compile"), "-", *_FLAGS],
        input=module.encode(),
        capture_output=True,
        env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
    )
    if not done.returncode:
        return done.stdout
    errors = done.stderr.decode(errors="replace")
    found = re.search(r"error: (.*)", errors)
    said = f": {found[1][:_LONGEST_REASON]}" if found else ""
    if done.returncode < 0:
        raise RuntimeError(f"iree-compile crashed ({signal.strsignal(-done.returncode)}){said}")
    if left := _NOT_LOWERED.search(errors):
        raise NotImplementedError(f"IREE cannot lower {left[1]} for these types")
    raise RuntimeError(f"iree-compile failed{said}")


backend.profile = "mlir"  # type: ignore[attr-defined]
backend.baseline = baseline_path("iree")  # type: ignore[attr-defined]
