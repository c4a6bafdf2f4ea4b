"""The call to torchao for a case of single blocks."""

from fpconform_runners.common.adapted import WIDE
from fpconform_runners.common.cases import Case
from fpconform_runners.libraries.call import STANDALONE, LibraryCall, reproducing

_MODULE = f"{STANDALONE}.torchao"

ELEMENTS = {
    "f4E2M1FN": "float4_e2m1fn_x2",
    "f6E2M3FN": "DTYPE_FP6_E2M3",
    "f6E3M2FN": "DTYPE_FP6_E3M2",
    "f8E5M2": "float8_e5m2",
    "f8E4M3FN": "float8_e4m3fn",
}
_RULES = ("floor", "ceil", "rceil", "even")

# `to_mx` takes no scale, so there is no mx.quantize.
_FUNCTIONS = {
    **{f"mx.scale.{rule}": "mx_scale" for rule in _RULES},
    **{f"mx.encode.{rule}": "mx_encode" for rule in _RULES},
    "nvfp4.encode": "nvfp4_encode",
    "mx.dequantize": "mx_dequantize",
    "nvfp4.tensor_scale": "nvfp4_tensor_scale",
    "nvfp4.scale": "nvfp4_scale",
    "nvfp4.quantize": "nvfp4_quantize",
    "nvfp4.dequantize": "nvfp4_dequantize",
    "nvfp4.dequantize.two_level": "nvfp4_dequantize",
}


def call_for(case: Case) -> LibraryCall:
    if case.op not in _FUNCTIONS:
        raise NotImplementedError(f"torchao has no function for {case.op}")
    if case.src == "f16":
        raise NotImplementedError("torchao quantises only bf16 and f32")
    if (case.op, case.profile) == ("nvfp4.quantize", "nvfp4"):
        raise NotImplementedError("torchao takes no scale, and never chooses a subnormal one")
    wide, element = (case.src, case.dst) if case.src in WIDE else (case.dst, case.src)
    arguments = {"wide": WIDE[wide]}
    if case.op.startswith("mx."):
        arguments["element"] = ELEMENTS[element]
    if (rule := case.op.rpartition(".")[2]) in _RULES:
        arguments["rule"] = rule
    return LibraryCall(_MODULE, _FUNCTIONS[case.op], arguments)


reproducer = reproducing(call_for)
