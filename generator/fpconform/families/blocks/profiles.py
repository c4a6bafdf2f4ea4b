"""The profiles of quantisers."""

from fpconform.families.blocks.switches import BlockScale, BlockSwitches, Nvfp4Arithmetic
from fpconform.model.policy.choices import EITHER_SIGN
from fpconform.model.profiles.profile import OCP, Provenance

_TORCHAO_RECIPE = BlockSwitches(
    zero_block_scale=BlockScale.ZERO,
    nan_block_scale=BlockScale.NAN,
    nvfp4_arithmetic=Nvfp4Arithmetic.TORCHAO,
)
TORCHAO = OCP.extend(
    "torchao",
    "torchao 0.18's recipes for blocks",
    Provenance.OBSERVED,
    vendor="PyTorch",
).with_switches(_TORCHAO_RECIPE)
ANY_NVFP4 = OCP.extend(
    "nvfp4",
    "What the NVFP4 quantisers of torchao, ModelOpt and compressed-tensors have in common",
    Provenance.OBSERVED,
    signed_zero=EITHER_SIGN,
    vendor="fpconform",
)
ANY_QUANTISER = OCP.extend(
    "any-quantiser",
    "What the quantisers of whole tensors have in common",
    Provenance.OBSERVED,
    signed_zero=EITHER_SIGN,
    vendor="fpconform",
)
