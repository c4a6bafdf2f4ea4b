"""Whole tensors: MX, NVFP4 and FP8 with f32 scales. See docs/families/tensors.md."""

from fpconform.families import Family
from fpconform.families.blocks.profiles import ANY_QUANTISER
from fpconform.families.blocks.tensors.causes import diagnose
from fpconform.families.blocks.tensors.explain import explain_tensor
from fpconform.families.blocks.tensors.inputs import tensor_inputs
from fpconform.families.blocks.tensors.recipes import TENSOR_OPERATIONS

TENSORS = Family(
    heading="tensors",
    operations=TENSOR_OPERATIONS,
    inputs=tensor_inputs,
    profiles=(ANY_QUANTISER,),
    diagnose=diagnose,
    explain=explain_tensor,
)
