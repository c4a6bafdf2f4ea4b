"""The call to JAX for a case."""

from typing import Any

from fpconform_runners.common.cases import DOTS, Case, arithmetic_names, cast_types, dot_types
from fpconform_runners.libraries.call import STANDALONE, LibraryCall
from fpconform_runners.ml_dtypes_backend import COMPARISONS, TYPE_NAMES, UFUNCS

CONSTANT_ROUTE = "constant"

_LACKING = ("f6E2M3FN", "f6E3M2FN", "f8E5M3FNU")
_TYPES = {name: dtype for name, dtype in TYPE_NAMES.items() if name not in _LACKING}
_SCALES = {"mx.dot": "float8_e8m0fnu", "nvfp4.dot": "float8_e4m3fn", "fp8.dot.row": "float32"}
_FUNCTIONS = {**UFUNCS, "rsqrt": "rsqrt"}
_ARITHMETIC = (*_FUNCTIONS, "cmpf")


def call_for(case: Case, *, constant: bool = False) -> LibraryCall:
    if constant and case.op in (*DOTS, *_ARITHMETIC):
        raise NotImplementedError("the constant route has only casts")
    if case.op in DOTS:
        return _dot_call(case)
    if case.op in _ARITHMETIC:
        arguments = arithmetic_names("jax", case, _TYPES, _FUNCTIONS, COMPARISONS)
        return LibraryCall(f"{STANDALONE}.jax", "elementwise", arguments)
    arguments = cast_types("jax", case, _TYPES)
    return LibraryCall(f"{STANDALONE}.jax", "cast_constant" if constant else "cast", arguments)


def _dot_call(case: Case) -> LibraryCall:
    if case.op not in ("dot", *_SCALES):
        raise NotImplementedError("jax's scaled_dot takes no scale that several rows share")
    if (case.op, case.dst) == ("fp8.dot.row", "bf16"):
        raise NotImplementedError("into bf16, jax's scaled_dot means to round f32 scales to bf16")
    # scaled_dot documents only those two results.
    results = ("bf16", "f32") if case.op in _SCALES else _TYPES
    arguments = {**dot_types("jax", case, _TYPES, results), "target": _TYPES[case.dst]}
    if case.op not in _SCALES:
        return LibraryCall(f"{STANDALONE}.jax", "dot", arguments)
    arguments["scale_type"] = _SCALES[case.op]
    return LibraryCall(f"{STANDALONE}.jax", "scaled_dot", arguments)


def reproducer(case: Case, wrong: Any) -> tuple[str, str]:
    call = call_for(case, constant=wrong.route == CONSTANT_ROUTE)
    return call.reproducer(wrong.operands)
