"""Blocks of elements that share a scale: OCP MX and NVFP4."""

from fpconform.families import Family
from fpconform.families.blocks.audit import block_edges
from fpconform.families.blocks.explain import explain_block
from fpconform.families.blocks.faults.choice import diagnose_blocks
from fpconform.families.blocks.inputs.choice import block_inputs
from fpconform.families.blocks.mx import MX
from fpconform.families.blocks.nvfp4 import NVFP4
from fpconform.families.blocks.profiles import ANY_NVFP4, TORCHAO
from fpconform.families.blocks.switches import BlockSwitches

BLOCKS = Family(
    heading="blocks",
    operations=(*MX, *NVFP4),
    switches=BlockSwitches,
    profiles=(TORCHAO, ANY_NVFP4),
    inputs=block_inputs,
    diagnose=diagnose_blocks,
    edges=block_edges,
    explain=explain_block,
)
