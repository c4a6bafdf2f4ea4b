"""The profiles of libraries. docs/reference/profiles.md says what each leaves open."""

from fpconform.model.policy.choices import E8m0Limits, E8m0OverflowTest, E8m0Rounding, Outcome
from fpconform.model.profiles.profile import OCP, OCP_SAT, Provenance

ML_DTYPES = OCP.extend(
    "ml_dtypes",
    "ml_dtypes 0.7.0",
    Provenance.OBSERVED,
    nan=Outcome.OPPOSITE_ZERO,
    negative=Outcome.NAN,
    e8m0_rounding=E8m0Rounding.TIES_UP,
    e8m0_zero=Outcome.NAN,
    e8m0_underflow=Outcome.ZERO,
    e8m0_overflow=Outcome.NAN,
    vendor="ml_dtypes",
)
JAX = ML_DTYPES.extend(
    "jax",
    "jax 0.10.2 on the CPU, at run time",
    nan=Outcome.NEGATIVE_ZERO,
    vendor="JAX",
)
TORCH_2_7 = OCP.extend(
    "torch-2.7",
    "torch 2.7 to 2.12 on the CPU",
    Provenance.OBSERVED,
    negative=Outcome.MAGNITUDE,
    e8m0_rounding=E8m0Rounding.TIES_UP,
    e8m0_zero=Outcome.ZERO,
    e8m0_underflow=Outcome.ZERO,
    e8m0_overflow=Outcome.NAN,
    vendor="PyTorch",
)
TORCH = TORCH_2_7.extend(
    "torch",
    "torch 2.13.0 on the CPU",
    overrides={"f8E4M3FN": {"overflow": Outcome.SATURATE, "infinity": Outcome.SATURATE}},
)
GFLOAT = OCP.extend(
    "gfloat",
    "gfloat 0.5.2, with sat=False",
    Provenance.OBSERVED,
    e8m0_rounding=E8m0Rounding.TIES_TO_EVEN,
    e8m0_zero=Outcome.ZERO,
    e8m0_underflow=Outcome.ZERO,
    e8m0_overflow=Outcome.NAN,
    vendor="gfloat",
)
GFLOAT_SAT = GFLOAT.saturating("gfloat 0.5.2, with sat=True", e8m0_overflow=Outcome.SATURATE)

ONNX_19 = OCP_SAT.extend(
    "onnx-19",
    "ONNX Cast, opsets 19 to 23, saturate=1",
    overrides={name: {"infinity": Outcome.NAN} for name in ("f8E4M3FNUZ", "f8E5M2FNUZ")},
    vendor="ONNX",
).with_settings(opset=19)
ONNX_19_NOSAT = OCP.extend(
    "onnx-19-nosat",
    "ONNX Cast, opsets 19 to 23, saturate=0",
    vendor="ONNX",
).with_settings(opset=19)
# Cast's table for E8M0 has two columns: "saturate + up" and "non-saturate + nearest". Its rows
# test x itself, where those for FP8 test the rounded [x].
ONNX_24 = OCP_SAT.extend(
    "onnx-24",
    "ONNX Cast, opset 24, saturate=1",
    e8m0_rounding=E8m0Rounding.TIES_UP,
    e8m0_limits=E8m0Limits.UPWARD,
    e8m0_overflow_test=E8m0OverflowTest.UNROUNDED,
    e8m0_zero=Outcome.ZERO,
    e8m0_underflow=Outcome.ZERO,
    e8m0_overflow=Outcome.SATURATE,
    vendor="ONNX",
).with_settings(opset=24)
ONNX_24_NOSAT = ONNX_24.extend(
    "onnx-24-nosat",
    "ONNX Cast, opset 24, saturate=0",
    overflow=Outcome.IEEE,
    infinity=Outcome.IEEE,
    e8m0_limits=E8m0Limits.NEAREST,
    e8m0_zero=Outcome.NAN,
    e8m0_underflow=Outcome.NAN,
    e8m0_overflow=Outcome.NAN,
)
ONNX_28 = ONNX_24.extend("onnx-28", "ONNX Cast, opset 28, saturate=1").with_settings(opset=28)
ONNX_28_NOSAT = ONNX_24_NOSAT.extend(
    "onnx-28-nosat", "ONNX Cast, opset 28, saturate=0"
).with_settings(opset=28)

CUDA = OCP.extend(
    "cuda",
    "CUDA 13.0's cuda_fp8.h, cuda_fp6.h and cuda_fp4.h, with __NV_NOSAT",
    nan=Outcome.POSITIVE_MAX,
    negative=Outcome.MAGNITUDE,
    e8m0_rounding=E8m0Rounding.DIRECTED_ONLY,
    e8m0_overflow_test=E8m0OverflowTest.ROUNDED,
    e8m0_zero=Outcome.ZERO,
    e8m0_underflow=Outcome.ZERO,
    e8m0_overflow=Outcome.NAN,
    vendor="NVIDIA",
)
CUDA_SAT = CUDA.saturating(
    "CUDA 13.0's headers with __NV_SATFINITE, and PTX's cvt.satfinite",
    e8m0_overflow=Outcome.SATURATE,
)

LLVM = OCP.extend(
    "llvm",
    "LLVM 24's LangRef for llvm.convert.to.arbitrary.fp, not saturating; poison is unspecified",
    overflow=Outcome.INFINITY,
    infinity=Outcome.INFINITY,
    vendor="LLVM",
).with_settings(language="llvm")
LLVM_SAT = LLVM.saturating(
    "LLVM 24's LangRef for llvm.convert.to.arbitrary.fp, saturating",
    negative=Outcome.ZERO,
    e8m0_overflow=Outcome.SATURATE,
)

LIBRARY_PROFILES = (
    ML_DTYPES,
    TORCH,
    TORCH_2_7,
    GFLOAT,
    GFLOAT_SAT,
    JAX,
    ONNX_19,
    ONNX_19_NOSAT,
    ONNX_24,
    ONNX_24_NOSAT,
    ONNX_28,
    ONNX_28_NOSAT,
    CUDA,
    CUDA_SAT,
    LLVM,
    LLVM_SAT,
)
