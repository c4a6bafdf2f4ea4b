"""The processors that a backend compiles for, as its routes."""

from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NoReturn

from fpconform import InputError
from fpconform.kernels import HOST_LACKS, Llvm, on_processor
from fpconform_runners import Runner
from fpconform_runners.llvm.native import about_host

_BASELINES = ("x86-64", "generic")
_LEVELS = {
    "x86-64-v2": "cx16 lahf_lm popcnt pni sse4_1 sse4_2 ssse3",
    "x86-64-v3": "abm avx avx2 bmi1 bmi2 f16c fma movbe xsave",
    "x86-64-v4": "avx512bw avx512cd avx512dq avx512f avx512vl",
}
"""What each level of the x86-64 psABI adds, as Linux names it."""

AT_EVERY_LEVEL = ("main", "vector", "odd", "long")
"""The routes that are repeated for each level. The others test what precedes code generation."""

Routes = Callable[[str], Mapping[str, Runner]]
"""A backend's routes for a processor, with `main`. The baseline processor's name is empty."""


@cache
def host_levels() -> list[str]:
    cpuinfo = Path("/proc/cpuinfo")
    features = set(cpuinfo.read_text(errors="replace").split()) if cpuinfo.exists() else set()
    levels: list[str] = []
    for level, added in _LEVELS.items():
        if not features.issuperset(added.split()):
            break
        levels.append(level)
    return levels


def for_processors(
    llvm: Llvm, routes_for: Routes, about: Runner, at_every_level: Container[str] = AT_EVERY_LEVEL
) -> Runner:
    """A backend with routes for every level, and for --cpu. It declares what `about` does.

    A level that the host lacks has routes too, which decline. So every host plans the same run.
    """
    plain = dict(routes_for(""))
    applies = {route: runner.fpconform_applies for route, runner in plain.items()}
    main = plain.pop("main")
    base = replace(about, function=main.function, build=main.build)

    def for_cpu(name: str) -> Runner:
        cpu = _find_processor(llvm, name)
        own = {  # They take the baseline processor's place, and so its cases.
            on_processor(route, cpu): replace(runner, fpconform_applies=applies[route])
            for route, runner in routes_for(cpu).items()
        }
        own.pop("main", None)
        return replace(base, routes=own, fpconform_options={**base.fpconform_options, "cpu": name})

    further = {
        on_processor(route, level): _on_level(runner, level)
        for level in _LEVELS
        for route, runner in routes_for(level).items()
        if route in at_every_level
    }
    return replace(base, routes=plain | further | dict(about.routes), fpconform_for_cpu=for_cpu)


def _on_level(runner: Runner, level: str) -> Runner:
    if level in host_levels():
        return runner
    return replace(runner, function=partial(_decline, level), build=None)


def _decline(level: str, *arguments: object, **operands: object) -> NoReturn:
    raise NotImplementedError(f"{HOST_LACKS} {level}")


def _find_processor(llvm: Llvm, given: str) -> str:
    name, host = given.strip().lower(), about_host(llvm)
    if name == "native":
        name = host.processor
    if name not in llvm.processors(host.triple):
        raise InputError(f"llc has no processor {given!r}; try native, or see `llc -mcpu=help`")
    if name in _LEVELS and name not in host_levels():
        raise InputError(f"{HOST_LACKS} {name}")
    return "" if name in _BASELINES else name
