"""Chooses the inputs of each block operation."""

from collections.abc import Callable
from dataclasses import replace

from fpconform.families.blocks import mx, nvfp4
from fpconform.families.blocks.inputs import mx as mx_inputs
from fpconform.families.blocks.inputs import nvfp4 as nvfp4_inputs
from fpconform.families.blocks.profiles import ANY_NVFP4, TORCHAO
from fpconform.families.blocks.switches import BlockSwitches
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.coverage import Coverage

_ENUMERATORS: dict[str, Callable[[Case, Coverage], Operands]] = {
    **{rule.name: mx_inputs.scale for rule in mx.SCALE_RULES},
    mx.QUANTIZE.name: mx_inputs.elements,
    mx.DEQUANTIZE.name: mx_inputs.elements,
    nvfp4.TENSOR_SCALE.name: nvfp4_inputs.tensor_scale,
    nvfp4.SCALE.name: nvfp4_inputs.scale,
    nvfp4.QUANTIZE.name: nvfp4_inputs.quantize,
    nvfp4.DEQUANTIZE.name: nvfp4_inputs.dequantize,
    nvfp4.DEQUANTIZE_TWO_LEVEL.name: nvfp4_inputs.dequantize,
    **{quantiser.name: mx_inputs.encode for quantiser in mx.QUANTISERS},
    nvfp4.ENCODE.name: nvfp4_inputs.encode,
}
# The first release's inputs lie at torchao's thresholds, where any order allows either answer.
_FOR_ANY_ORDER = {
    nvfp4.SCALE.name: nvfp4_inputs.encode,
    nvfp4.QUANTIZE.name: nvfp4_inputs.encode_with_scales,
}


def block_inputs(case: Case, coverage: Coverage) -> Operands:
    name = case.operation.name
    if name in _FOR_ANY_ORDER:
        if ANY_NVFP4.name in (case.profile.name, case.profile.base):
            return _FOR_ANY_ORDER[name](_recipe_alone(case), coverage)
        case = replace(case, profile=TORCHAO)
    if case.operation == nvfp4.ENCODE:
        case = _recipe_alone(case)
    return _ENUMERATORS[name](case, coverage)


def _recipe_alone(case: Case) -> Case:
    """The case without the switches of single conversions, which would hide NVFP4's thresholds."""
    plain = OCP.extend(case.profile.name, case.profile.source)
    return replace(case, profile=plain.with_switches(case.policy.of(BlockSwitches)))
