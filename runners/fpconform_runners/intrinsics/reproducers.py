"""Wrong answers and errors of LLVM IR's intrinsics, as lit tests."""

from dataclasses import replace
from typing import Any

from fpconform.kernels import for_lit, split_route
from fpconform_runners.common.cases import Case
from fpconform_runners.common.templates import render
from fpconform_runners.intrinsics.routes import ROUTES, AtRunTime, OnConstants, constant
from fpconform_runners.llvm.native import Build
from fpconform_runners.mlir.arith import decoy, width


def for_answer(case: Case, wrong: Any) -> tuple[str, str, bool]:
    route, (x,) = _route(wrong), wrong.operands["x"]
    text = render(
        "intrinsics/reproducer.ll",
        convert=route.module(Case.of(case)).partition("\n\n")[0],
        target=_target(route),
        x=x,
        constant=constant(case, [x] * (route.lanes or 1), route.lanes),
        decoys=constant(case, [decoy(case.src, x)] * (route.lanes or 1), route.lanes),
        is_constant=isinstance(route, OnConstants),
        lanes=route.lanes,
        source_bits=width(case.src),
        bits=width(case.dst),
        wrong=wrong,
    )
    return "llvm", text, bool(route.lanes) and not isinstance(route, OnConstants)


def for_error(case: Case, failure: Any) -> tuple[str, str]:
    route = _route(failure)
    run = f"; RUN: opt -O2 %s | llc -O2{_target(route)} -o /dev/null"
    return "llvm", f"{run}\n\n{route.module(Case.of(case))}"


def _route(wrong: Any) -> AtRunTime:
    name, cpu = split_route(wrong.route)
    if name not in ROUTES:
        raise NotImplementedError(f"the backend has no route {name}")
    return replace(ROUTES[name], cpu=cpu)


def _target(route: AtRunTime) -> str:
    """The option that names the processor, after a space."""
    return "".join(f" {for_lit([option])}" for option in Build(cpu=route.cpu).target)
