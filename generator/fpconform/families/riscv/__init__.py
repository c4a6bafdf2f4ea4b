"""RISC-V's draft vector conversions, Zvfofp8min and Zvfofp4min."""

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.diagnosis.registers import register_faults
from fpconform.families import DeviceBackend, Family, LitTests
from fpconform.families.riscv.instructions import INSTRUCTIONS, MASKS, ROUNDINGS, ROW_ELEMENTS
from fpconform.families.riscv.lit import lit_pieces, upstream_pieces
from fpconform.families.riscv.operations import CONVERSIONS
from fpconform.families.riscv.profiles import RISCV_PROFILES
from fpconform.vectors.registers import register_inputs

RISCV = Family(
    heading="riscv",
    operations=(*CONVERSIONS, *(operation.flags() for operation in CONVERSIONS)),
    profiles=RISCV_PROFILES,
    inputs=register_inputs,
    diagnose=by_hypotheses(register_faults),
    lit=LitTests(
        covers=lambda case: case.operation in CONVERSIONS,
        pieces=lit_pieces,
        upstream=upstream_pieces,
        config="riscv/lit.cfg.py",
    ),
    device=DeviceBackend(
        templates=("riscv/riscv_backend.c", "riscv/riscv_kernels.S"),
        context=lambda: {
            "instructions": INSTRUCTIONS,
            "roundings": ROUNDINGS,
            "masks": MASKS,
            "row_elements": ROW_ELEMENTS,
        },
        usage="make check-riscv                     run RISC-V's instructions; takes CC and RUN",
        rules="riscv/Makefile",
    ),
)
