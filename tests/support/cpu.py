"""What the tests of Arm and RISC-V share: comparing tables, planting faults, and running lit."""

import os
import re

import numpy as np
import pytest

from fpconform import Match, check_backend, cpu_kernels
from fpconform_runners.cpu.program import compiled
from support import LIT, LLVM_BIN, ROOT, fpconform, llvm_tool, run
from support.upstream import upstream_lit

QEMU_BIN = ROOT / ".toolchains/qemu/bin"


def newest_qemu():
    if not QEMU_BIN.is_dir():
        pytest.skip("run `make toolchains`")
    return QEMU_BIN / "qemu-aarch64"


def with_clang(*folders):
    """The environment for a backend that compiles kernels, with these folders first on PATH."""
    llvm_tool("clang")
    llvm_tool("ld.lld")
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    return {"FPCONFORM_LLVM_BIN": LLVM_BIN, "PATH": path}


def disagreements(naive_answer, case, operands, want, most):
    """The rows, of at most so many, for which the model and a naive version differ."""
    rows = np.random.default_rng(0).permutation(len(want.bits))[:most]
    assert np.isin(want.match, [Match.EXACT, Match.UNSPECIFIED]).all()
    answers = np.where(want.match == Match.EXACT, want.bits.astype(object), None)[rows].tolist()
    given = [{name: values[row].tolist() for name, values in operands.items()} for row in rows]
    pairs = zip(given, answers, strict=True)
    return [(case.id, row) for row, answer in pairs if naive_answer(case, **row) != answer]


def compiled_with(target, file=None, old="", new=""):
    """A target's program, with each match of the pattern `old` in one of its files replaced."""
    sources = cpu_kernels.backend_sources(target.family)
    if file:
        sources[file], count = re.subn(old, new, sources[file])
        assert count
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FPCONFORM_LLVM_BIN", str(with_clang()["FPCONFORM_LLVM_BIN"]))
        patch.setattr(cpu_kernels, "backend_sources", lambda family: sources)
        return compiled(target)


def causes_of_failure(backend, **selection):
    """The causes that a check names. Each selected case must fail."""
    cases = check_backend(backend, **{"suite": "edges", **selection}).cases
    assert {case["status"] for case in cases} == {"fail"}
    return "\n".join({str(each["cause"]) for case in cases for each in case["failures"]})


def lit_verdicts(folder, op, profile, tools):
    """Generates both forms of the llc tests, and runs them. The verdicts are by file name."""
    llvm_tool("llc")
    selection = ["--suite=edges", f"--op={op}", f"--profile={profile}"]
    fpconform("generate", *selection, "--emit=mlir,upstream", "-j1", "-o", folder)
    done = run(*LIT, "-j2", folder / "mlir", env={"FPCONFORM_LLVM_BIN": tools})
    found = re.findall(r"^([A-Z]+): fpconform :: \S*/(\S+)", done.stdout, re.MULTILINE)
    upstream, _ = upstream_lit(folder / "upstream", tools=tools)
    return {name: verdict for verdict, name in found} | upstream


def unnoticed(test, faults):
    """The faults that FileCheck accepts, when each is planted once in llc's output for a test."""
    text = test.read_text().replace("\\\n; RUN:", "")
    options = re.search(r"RUN: llc (.*) < %s", text)[1].split()
    assembly = run(llvm_tool("llc"), *options, input=text).stdout

    def accepts(output):
        return run(llvm_tool("FileCheck"), test, input=output, status=None).returncode == 0

    assert accepts(assembly)
    return [
        name for name, (old, new) in faults.items() if accepts(re.sub(old, new, assembly, count=1))
    ]
