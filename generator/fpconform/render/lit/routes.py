"""The functions that a case's executed tests run its rows through."""

from math import prod
from typing import NamedTuple

from fpconform.harness.loading import MAIN_ROUTE
from fpconform.mlir.loop import CPU_SHAPES, Shape, arith_function, cpu_shapes
from fpconform.mlir.own_kernel import Function
from fpconform.model.cases import Case
from fpconform.render.lit.cases import arith_of

MOST_LANES = max(prod(shape.lanes) for shape in CPU_SHAPES.values())

_FOLDERS = {MAIN_ROUTE: "execute", "convertf": "convertf"}
"""Other routes share a module in `vector`. convertf is apart, since an LLVM may not parse it."""


class Route(NamedTuple):
    name: str
    shape: Shape

    function: str
    """The text of @`symbol`, from raw bits to raw bits."""

    @property
    def symbol(self) -> str:
        return _symbol(self.name)

    @property
    def entry(self) -> str:
        """The function that runs the route alone."""
        return f"route_{self.name.replace('-', '_')}"

    @property
    def lanes(self) -> int:
        return prod(self.shape.lanes)


def arith_routes(case: Case, passes: str) -> dict[str, list[Route]]:
    """The case's routes, by the folder of their test."""
    folders: dict[str, list[Route]] = {}
    arith = arith_of(case)
    for name, shape in cpu_shapes(passes).items():
        if shape.applies_to(case) or name in arith.routes:
            route = Route(name, shape, arith_function(arith, case, shape, _symbol(name)))
            folders.setdefault(_FOLDERS.get(name, "vector"), []).append(route)
    return folders


def kernel_routes(case: Case, kernel: Function) -> dict[str, list[Route]]:
    route = Route(MAIN_ROUTE, kernel.shape, kernel.aliases + kernel.with_caller(case))
    return {_FOLDERS[MAIN_ROUTE]: [route]}


def _symbol(route: str) -> str:
    return "convert" if route == MAIN_ROUTE else f"convert_{route.replace('-', '_')}"
