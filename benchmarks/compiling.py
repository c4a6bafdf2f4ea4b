"""The CPU time of the backends that run compilers, against the first release's."""

import json
from collections.abc import Iterator
from pathlib import Path

import first_release
from measure import FPCONFORM, Figure, run

AMDGPU = ("check", "mlir-amdgpu", "-j1")
ERRORS = 3  # The exit status: LLVM 22 crashes on some cases, and makes invalid IR for others.


def compile_amdgpu(scratch: Path) -> Iterator[Figure]:
    release = first_release.install(scratch)
    old_report, new_report = scratch / "old.json", scratch / "new.json"
    peer = run([*release, *AMDGPU, "--suite=smoke", "--json", old_report], ERRORS)
    old = json.loads(old_report.read_bytes())["cases"]

    # The suite and the backend have grown since.
    same = [
        f"--suite={next(scratch.rglob('smoke.toml'))}",
        *dict.fromkeys(f"--{key}={each[key]}" for key in ("op", "route") for each in old),
    ]
    cost = run([*FPCONFORM, *AMDGPU, *same, "--json", new_report], ERRORS)
    title = f"mlir-amdgpu on the smoke cases of {first_release.COMMIT}, over its time"
    yield Figure(title, cost.cpu_seconds / peer.cpu_seconds, "x", at_most=1 / 3)
    yield Figure("  CPU time", cost.cpu_seconds, "s")
    new = json.loads(new_report.read_bytes())["cases"]
    yield Figure("  cases and routes, over its own", len(new) / len(old), "x", at_least=1)

    cost = run([*FPCONFORM, *AMDGPU, "--suite=smoke", "--json", new_report], ERRORS)
    yield Figure("  the whole of today's smoke suite", cost.cpu_seconds / peer.cpu_seconds, "x")


def compile_audit(scratch: Path) -> Iterator[Figure]:
    """Of every backend that is installed. Today's has more backends, formats and rows."""
    commands = {"old": first_release.install(scratch), "new": FPCONFORM}
    peer, cost = (
        run(["env", f"XDG_CACHE_HOME={scratch / name}", *command, "audit"], ERRORS)
        for name, command in commands.items()
    )
    title = f"audit of every backend, over its time at {first_release.COMMIT}"
    yield Figure(title, cost.cpu_seconds / peer.cpu_seconds, "x", at_most=1 / 3)
    yield Figure("  CPU time", cost.cpu_seconds, "s")
