"""The call to JAX for a case."""

from typing import Any

from fpconform_runners.common.cases import Case, cast_types, full_case
from fpconform_runners.libraries.call import STANDALONE, LibraryCall
from fpconform_runners.ml_dtypes_backend import TYPE_NAMES

CONSTANT_ROUTE = "constant"

_LACKING = ("f6E2M3FN", "f6E3M2FN", "f8E5M3FNU")
_TYPES = {name: each for name, each in TYPE_NAMES.items() if name not in _LACKING}


def call_for(case: Case, *, constant: bool = False) -> LibraryCall:
    arguments = cast_types("jax", case, _TYPES)
    return LibraryCall(f"{STANDALONE}.jax", "cast_constant" if constant else "cast", arguments)


def reproducer(case: Any, wrong: Any) -> tuple[str, str]:
    call = call_for(full_case(case), constant=wrong.route == CONSTANT_ROUTE)
    return call.reproducer(wrong.operands)
