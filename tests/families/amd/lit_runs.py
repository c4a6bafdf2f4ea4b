"""Generates the AMD lit tests, and runs some of them by name."""

import re

from support import LIT, LLVM_BIN, fpconform, llvm_tool, run


def generate(folder, selection):
    fpconform("generate", *selection.split(), "--emit=mlir", "-o", folder)
    return folder / "mlir"


def path_of(suite, name):
    """As in a baseline, a name lacks only the extension `.mlir`."""
    return suite / "amdgpu" / (name if name.endswith((".ll", ".s")) else f"{name}.mlir")


def lit(suite, names, status, llvm=LLVM_BIN):
    """Each test's verdict and output, and then all that lit printed."""
    for name in ("mlir-opt", "mlir-translate", "llc", "llvm-mc", "FileCheck"):
        llvm_tool(name)
    paths = [path_of(suite, name) for name in names]
    done = run(*LIT, "-v", "-j2", *paths, status=status, env={"FPCONFORM_LLVM_BIN": llvm})
    parts = re.split(r"(?m)^([A-Z]+): fpconform :: amdgpu/(\S+?)(?:\.mlir)? ", done.stdout)
    verdicts = dict(zip(parts[2::3], parts[1::3], strict=True))
    return verdicts, dict(zip(parts[2::3], parts[3::3], strict=True)), done.stdout + done.stderr
