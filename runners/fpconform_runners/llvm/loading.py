"""Takes modules of LLVM IR to code that can be called. A batch's modules are compiled as one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from numpy.typing import NDArray

from fpconform.kernels import Llvm
from fpconform_runners.common.batches import Step
from fpconform_runners.llvm import native, server
from fpconform_runners.llvm.merging import merge, prefix
from fpconform_runners.llvm.native import Build, Library

Runnable = Callable[[int, Sequence[NDArray[Any]]], None]


def runnable(llvm: Llvm, llvm_ir: str, build: Build) -> Runnable:
    """The module's @run."""
    library = load(llvm_ir, llvm, build)
    if _is_local(build):
        return partial(native.call, library)
    return partial(server.call, llvm, library)


def _is_local(build: Build) -> bool:
    return all(map(server.loads_here, build.libraries))


def _load_alone(llvm_ir: str, llvm: Llvm, build: Build) -> Library:
    library = Library(native.compile_library(llvm, llvm_ir, build))
    if _is_local(build):
        _ = library.whole  # Loads it now, so that a module that cannot load splits its batch.
    return library


def _load_together(modules: Sequence[str], llvm: Llvm, build: Build) -> dict[str, Library]:
    shared, _ = _load_alone(merge(modules), llvm, build)
    return {module: Library(shared, prefix(number)) for number, module in enumerate(modules)}


load = Step(_load_alone, _load_together)
