"""Cast, DequantizeLinear and MatMul in ONNX Runtime's CPU provider."""

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.call import calling
from fpconform_runners.libraries.onnx import RUNTIME_PROFILES, runtime_call

with needs_extra("onnxruntime"):
    import onnx  # noqa: F401
    import onnxruntime  # noqa: F401

backend = Runner(
    calling(runtime_call),
    profile=RUNTIME_PROFILES,
    baseline=baseline_path("onnxruntime"),
    tools=versions("onnxruntime", "onnx"),
)
