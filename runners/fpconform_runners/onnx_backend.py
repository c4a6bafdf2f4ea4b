"""Cast in ONNX's reference evaluator."""

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.call import calling
from fpconform_runners.libraries.onnx import REFERENCE_PROFILES, reference_call

with needs_extra("onnx"):
    import onnx  # noqa: F401

backend = Runner(
    calling(reference_call),
    profile=REFERENCE_PROFILES,
    baseline=baseline_path("onnx"),
    tools=versions("onnx", "ml_dtypes", "numpy"),
)
