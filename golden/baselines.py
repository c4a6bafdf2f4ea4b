"""Remakes the built-in baselines on the real tools, and the lists of faults in docs/findings.md.

`python golden/baselines.py [NAME...]` remakes those named, or all. Reasons and links are kept, so
with the same tools nothing changes. A new fault needs its reason written into the file.
`--op` and `--suite` take patterns, such as '*dot*'. Only the checks in `RUNS` that match are then
made, and all other entries are kept. `--path '*AMDGPU*'` does the same for the files of `upstream`.
"""

import argparse
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
import textwrap
import time
import tomllib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import reduce
from importlib import metadata
from pathlib import Path
from typing import Any

import fpconform
from fpconform.backends.finding import load_backend
from fpconform.baseline.entries import Baseline, Key
from fpconform.baseline.reading import read_baselines
from fpconform.baseline.writing import baseline_text
from fpconform.harness.known import Known, holds
from fpconform_runners.baselines import baseline_path

ROOT = Path(__file__).resolve().parents[1]
PAGE_WIDTH = 120
FINDINGS = ROOT / "docs" / "findings.md"
LISTS_START, LISTS_END = "<!-- faults: from `make baselines` -->", "<!-- end of faults -->"
LIT, UPSTREAM = "mlir-lit", "upstream"

TRUNK = str(ROOT / ".toolchains/llvm/bin")
LLVMS = {
    "LLVM < 23": os.environ.get("FPCONFORM_LLVM_BIN", "/usr/lib/llvm-22/bin"),
    "LLVM >= 23": TRUNK,
}
"""The installation that stands for each range of versions, for the baselines named `mlir-*`."""

TORCHES = ("torch < 2.13", "torch >= 2.13")
"""The ranges of versions that have a profile each. A run remakes that of the installed torch."""


def _in_each_suite(**options: Any) -> list[dict[str, Any]]:
    return [{"suite": name, **options} for name in ("smoke", "edges", "exhaustive")]


_SUITES = _in_each_suite()
_INTEGERS = _in_each_suite(op=["?itofp", "fpto?i"])
_PRODUCTS = _in_each_suite(op="*dot")
_FP8_PRODUCTS = _in_each_suite(op="fp8.dot.*")
_PRODUCTS_INTO_FP8 = _in_each_suite(op="dot", dst=["e5m2", "e4m3fn"])[1:]
_ELEMENTWISE = [
    "addf",
    "subf",
    "mulf",
    "divf",
    "remf",
    "m??imumf",
    "m??numf",
    "negf",
    "absf",
    "cmpf",
]
_MATH = ["sqrt", "rsqrt", "exp", "exp2", "log", "log2", "tanh"]
_ARITHMETIC = _in_each_suite(op=[*_ELEMENTWISE, *_MATH])
_WITH_FMA = _in_each_suite(op=[*_ELEMENTWISE, *_MATH, "fma"])
_COMPILED_ARITHMETIC = [*_WITH_FMA[:2], {**_WITH_FMA[2], "src": ["e2m1", "e5m2", "e4m3fn"]}]
_ROUNDED_UPWARD = {"op": ["addf", "mulf"], "src": "e4m3fn", "rounding": "upward"}
_MLIR_ARITHMETIC = [*_COMPILED_ARITHMETIC, _ROUNDED_UPWARD]
_ROUNDED_DOWNWARD = {"op": ["addf", "subf"], "src": "e2m1", "rounding": "downward"}
_TENSORS = _in_each_suite(op="tensor.*")
_INTO_E8M0 = {"op": ["truncf", "convert"], "dst": "f8E8M0FNU", "rounding": "all"}
_LOWERING_FOLDERS = ("amdgpu", "nvvm")
_OFFERED_ENTRY = re.compile(r"^  \{ case = .*", re.MULTILINE)
_SWEEP_INTO_FP4 = {"op": "truncf", "src": "f32", "dst": "f4E2M1FN", "sweep": True}
_LIT_PRODUCTS = {"suite": str(ROOT / "golden/products.toml"), "op": "mx.dot"}

RUNS: dict[str, list[dict[str, Any]]] = {
    "mlir-expand": [*_SUITES, _SWEEP_INTO_FP4, *_PRODUCTS],
    # An exhaustive product takes 40 s.
    "mlir-apfloat": [*_SUITES, *_PRODUCTS[:2], _LIT_PRODUCTS, *_MLIR_ARITHMETIC],
    "mlir-emulate": _MLIR_ARITHMETIC,
    "mlir-fold": [*_SUITES, *_MLIR_ARITHMETIC, _ROUNDED_DOWNWARD],
    "mlir-amdgpu": _SUITES,
    "llvm": [*_SUITES, {"suite": "edges", "op": "truncf", "rounding": "all"}],
    "iree": [*_SUITES, *_PRODUCTS, *_COMPILED_ARITHMETIC],
    "onnx": [*_SUITES, _INTO_E8M0],
    "onnxruntime": [*_SUITES, _INTO_E8M0, *_PRODUCTS],
    "torch": [*_SUITES, *_INTEGERS, *_PRODUCTS, *_FP8_PRODUCTS, *_PRODUCTS_INTO_FP8, *_ARITHMETIC],
    "torchao": [*_SUITES, *_PRODUCTS, *_FP8_PRODUCTS, *_TENSORS],
    "modelopt": _SUITES,
    "compressed-tensors": _SUITES,
    "mlx": [*_TENSORS, *_PRODUCTS],
    "triton": [*_SUITES, {"op": "truncf", "rounding": "toward_zero"}, *_PRODUCTS],
    "jax": [*_SUITES, *_INTEGERS, *_PRODUCTS, *_FP8_PRODUCTS, *_ARITHMETIC],
    "gfloat": [*_SUITES, {"suite": "p3109"}],
    "cuda-host": [*_SUITES, {"op": "truncf", "rounding": "all"}],
}
"""The checks that each baseline records. `cuda` has none, since what it supports is the GPU's."""

NAMES = [*RUNS, LIT, UPSTREAM]

Only = dict[str, str]
"""Patterns for the options of the checks to make. Empty: every check, into a fresh baseline."""


def runs_of(name: str, only: Only) -> list[dict[str, Any]]:
    return [
        run
        for run in RUNS.get(name, [])
        if all(fnmatchcase(str(run.get(option)), pattern) for option, pattern in only.items())
    ]


def remake_backend(name: str, old: Baseline, folder: Path, only: Only) -> Baseline:
    path = folder / "baseline.toml"
    path.write_text(baseline_text(old if only else Baseline(old.known)), encoding="utf-8")
    backend: Any = load_backend(name)
    # Only a worker compiles in batches. In this process, the suites share a library's import.
    subject = name if getattr(backend, "fpconform_prepare", None) else backend
    failed: set[Key] = set()
    kept = dict(old.known) if only else {}
    for options in runs_of(name, only):
        report = fpconform.check_backend(subject, write_baseline=path, timeout=0, **options)
        for case in report.cases:
            key = Key(case["id"], case["route"], case["coverage"])
            kept.pop(key, None)
            if case["status"] in ("fail", "error"):
                failed.add(key)
    written = read_baselines([path])
    if unrecorded := failed - written.known.keys():
        sys.exit(f"{name}: no baseline can accept {' '.join(min(unrecorded))}")
    known = {key: _in_version(written.known[key], backend) for key in failed}
    return replace(written, known=kept | known)


def remake_lit(old: Baseline, folder: Path) -> Baseline:
    """The tests of a lowering that fail. The others take their entries from a backend's."""
    generate = [sys.executable, "-m", "fpconform", "generate"]
    options = ["--suite=edges", "--emit=mlir", "-j1", "-o", str(folder / "out")]
    subprocess.run([*generate, *options], check=True, stdout=subprocess.DEVNULL)
    results = folder / "results.json"
    lit = [str(Path(sys.executable).with_name("lit")), "-j", "1", "-o", str(results)]
    tests = [path for path in (folder / "out/mlir").iterdir() if path.name in _LOWERING_FOLDERS]
    subprocess.run([*lit, *tests], check=False, stdout=subprocess.DEVNULL)

    backend, known = load_backend("mlir-amdgpu"), {}
    faults = {key.case: entry for key, entry in old.known.items()}
    for test in json.loads(results.read_bytes())["tests"]:
        if test["code"] != "FAIL":
            continue
        lines = _OFFERED_ENTRY.findall(test["output"])
        if not lines:
            sys.exit(f"{LIT}: no baseline can accept {test['name']}")
        for case in tomllib.loads(f"cases = [{''.join(lines)}]")["cases"]:
            key = Key(case["case"], case["route"], case["coverage"])
            fault = old.known.get(key) or faults.get(key.case) or Known("not explained yet")
            known[key] = _in_version(replace(fault, error=True, signature=case["error"]), backend)
    return Baseline(known)


def remake_upstream(old: Baseline, paths: str) -> Baseline:
    """What trunk lacks or gets wrong in the tests for llvm-project."""
    script = runpy.run_path(str(ROOT / "golden/upstream/remake.py"))
    with tempfile.TemporaryDirectory() as folder:
        new: Baseline = script["remake"](old, TRUNK, Path(folder), paths)
    return new


def _in_version(entry: Known, backend: Any) -> Known:
    """Only the tool under test has the fault, and in each of its builds, such as 2.13.0+cpu."""
    tool, version = next(iter(backend.tools.items()))
    return replace(entry, versions=(f"{tool} {version.partition('+')[0]}",))


def _remake_here(name: str, old: Baseline, llvm: str, only: Only) -> Baseline:
    os.environ["FPCONFORM_LLVM_BIN"] = llvm
    with tempfile.TemporaryDirectory() as text:
        folder = Path(text)
        return remake_lit(old, folder) if name == LIT else remake_backend(name, old, folder, only)


def _remake_for_each_llvm(name: str, old: Baseline, only: Only) -> Baseline:
    """Each LLVM gets a process of its own, since a runner keeps the installation that it found."""
    olds = {condition: old.plus(old.only.get(condition, old)) for condition in LLVMS}
    with ProcessPoolExecutor(len(LLVMS), max_tasks_per_child=1) as pool:
        running = {
            condition: pool.submit(_remake_here, name, olds[condition], llvm, only)
            for condition, llvm in LLVMS.items()
        }
    wholes = {condition: future.result() for condition, future in running.items()}
    common = reduce(Baseline.shared_with, wholes.values())
    return replace(common, only={key: whole.less(common) for key, whole in wholes.items()})


def _remake_for_this_torch(old: Baseline, only: Only) -> Baseline:
    tools = {"torch": metadata.version("torch")}
    (condition,) = [versions for versions in TORCHES if holds(versions, tools)]
    part = _remake_here("torch", old.for_tools(tools), TRUNK, only)
    return Baseline(only={**old.only, condition: part})


def entries(baseline: Baseline) -> list[tuple[Key, Known]]:
    """The baseline's entries for every version."""
    return [entry for part in (baseline, *baseline.only.values()) for entry in part.known.items()]


def _reasons(baseline: Baseline) -> set[str]:
    return {entry.reason for _, entry in entries(baseline)}


def remake(name: str, only: Only) -> set[str]:
    """Rewrite one baseline. Returns the reasons that it did not have before."""
    path, started = baseline_path(name), time.monotonic()
    old = read_baselines([path])
    if name.startswith("mlir-"):
        new = _remake_for_each_llvm(name, old, only)
    elif name == UPSTREAM:
        new = remake_upstream(old, only.get("path", "*"))
    elif name == "torch":
        new = _remake_for_this_torch(old, only)
    else:
        new = _remake_here(name, old, TRUNK, only)
    path.write_text(baseline_text(new), encoding="utf-8")
    print(f"{name}: {len(entries(new)):,} entries, {time.monotonic() - started:.0f} s", flush=True)
    return _reasons(new) - _reasons(old)


def fault_lists() -> str:
    """Each fault once, under the baselines and the versions that have it."""
    backends: dict[Known, list[str]] = defaultdict(list)
    versions: dict[Known, set[str]] = defaultdict(set)
    for name in (*RUNS, LIT):  # The upstream tests' faults are among those of the others.
        for _, entry in entries(read_baselines([baseline_path(name)])):
            fault = Known(entry.reason, link=entry.link)
            versions[fault].update(entry.versions)
            if name not in backends[fault]:
                backends[fault].append(name)

    lists: dict[str, list[str]] = defaultdict(list)
    for fault, names in backends.items():
        heading = ", ".join(f"`{name}`" for name in names)
        link = f" (<{fault.link}>)" if fault.link else ""
        item = textwrap.fill(
            f"- {fault.reason}{link}", PAGE_WIDTH, subsequent_indent="  ", break_on_hyphens=False
        )
        lists[f"{heading} ({', '.join(sorted(versions[fault]))}):"].append(item)
    return "\n\n".join("\n".join([heading, "", *lists[heading]]) for heading in sorted(lists))


def findings_page() -> str:
    """The page, with current lists between its markers."""
    before, rest = FINDINGS.read_text(encoding="utf-8").split(LISTS_START)
    _, after = rest.split(LISTS_END)
    return f"{before}{LISTS_START}\n{fault_lists()}\n{LISTS_END}{after}"


def main(names: list[str], only: Only) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"no baseline is called {min(unknown)}; choose from {', '.join(NAMES)}")
    chosen = [
        name
        for name in names or NAMES
        if not only or runs_of(name, only) or (name == UPSTREAM and "path" in only)
    ]
    if not chosen:
        sys.exit("none of those baselines has such a check")
    unexplained = [f"{name}: {reason}" for name in chosen for reason in remake(name, only)]
    FINDINGS.write_text(findings_page(), encoding="utf-8")
    if unexplained:
        sys.exit("\n  ".join(["Give these new entries their reasons:", *sorted(unexplained)]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--op", default=argparse.SUPPRESS)
    parser.add_argument("--suite", default=argparse.SUPPRESS)
    parser.add_argument("--path", default=argparse.SUPPRESS)
    arguments = vars(parser.parse_args())
    main(arguments.pop("names"), arguments)
