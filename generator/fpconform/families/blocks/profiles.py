"""The profiles of quantisers."""

from fpconform.model.policy.choices import EITHER_SIGN, BlockScale, Nvfp4Arithmetic
from fpconform.model.profiles.profile import OCP, Provenance

TORCHAO = OCP.extend(
    "torchao",
    "torchao 0.18's recipes for blocks",
    Provenance.OBSERVED,
    zero_block_scale=BlockScale.ZERO,
    nan_block_scale=BlockScale.NAN,
    nvfp4_arithmetic=Nvfp4Arithmetic.TORCHAO,
)
ANY_NVFP4 = OCP.extend(
    "nvfp4",
    "What the NVFP4 quantisers of torchao, ModelOpt and compressed-tensors have in common",
    Provenance.OBSERVED,
    signed_zero=EITHER_SIGN,
)
