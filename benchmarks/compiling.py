"""The CPU time of the backends that run compilers, against the first release's."""

import json
from collections.abc import Iterator
from pathlib import Path

import first_release
from measure import FPCONFORM, Figure, run

AMDGPU = ("check", "mlir-amdgpu", "-j1")
COMPILERS = ("iree", "mlir-expand", "mlir-apfloat", "mlir-fold", "mlir-amdgpu")
WRONG, ERRORS = 1, 3  # Exit statuses. LLVM 22 crashes on some cases, or makes invalid IR.


def compile_amdgpu(scratch: Path) -> Iterator[Figure]:
    release = [*first_release.install(scratch), *AMDGPU, "--suite=smoke"]
    old = _entries(release, scratch)
    # The suite and the backend have grown since.
    names = dict.fromkeys(f"--{key}={each[key]}" for key in ("op", "route") for each in old)
    same = [*FPCONFORM, *AMDGPU, f"--suite={next(scratch.rglob('smoke.toml'))}", *names]
    if _keys(_entries(same, scratch)) != _keys(old):
        raise SystemExit("the selection is not that of the first release")

    peer, cost = run(release, ERRORS), run(same, ERRORS)
    title = f"mlir-amdgpu on the smoke cases of {first_release.COMMIT}, over its time"
    yield Figure(title, cost.cpu_seconds / peer.cpu_seconds, "x", at_most=1 / 3)
    yield Figure("  CPU time", cost.cpu_seconds, "s")
    cost = run([*FPCONFORM, *AMDGPU, "--suite=smoke"], ERRORS)
    yield Figure("  the whole of today's smoke suite", cost.cpu_seconds / peer.cpu_seconds, "x")


def _entries(command: list[str], scratch: Path) -> list[dict[str, str]]:
    run([*command, "--json", scratch / "report.json"], ERRORS)
    entries: list[dict[str, str]] = json.loads((scratch / "report.json").read_bytes())["cases"]
    return entries


def _keys(entries: list[dict[str, str]]) -> set[tuple[str, str]]:
    return {(each["id"], each["route"]) for each in entries}


def compile_audit(scratch: Path) -> Iterator[Figure]:
    """Today's audit has more rows and, if none is named, more backends."""
    release = first_release.install(scratch)
    for name, backends in {"iree and mlir-*": COMPILERS, "every backend": ()}.items():
        arguments = ("audit", *backends)
        peer = run(["env", f"XDG_CACHE_HOME={scratch / 'old'}", *release, *arguments], WRONG)
        cost = run(["env", f"XDG_CACHE_HOME={scratch / 'new'}", *FPCONFORM, *arguments], ERRORS)
        title = f"audit of {name}, over its time at {first_release.COMMIT}"
        yield Figure(title, cost.cpu_seconds / peer.cpu_seconds, "x", at_most=1 / 3)
        yield Figure("  CPU time", cost.cpu_seconds, "s")
