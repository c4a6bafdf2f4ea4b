"""RISC-V's draft vector conversions, Zvfofp8min and Zvfofp4min."""

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.diagnosis.registers import register_faults
from fpconform.families import DeviceBackend, Family, LitTests
from fpconform.families.riscv.device import backend_files
from fpconform.families.riscv.lit import lit_files, upstream_files
from fpconform.families.riscv.operations import CONVERSIONS, riscv_operation
from fpconform.families.riscv.profiles import RISCV_PROFILES
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs
from fpconform.vectors.registers import flag_rows, register_rows


def _inputs(case: Case, coverage: Coverage) -> Operands:
    operation = riscv_operation(case)
    lay_out = flag_rows if operation.gives_flags else register_rows
    inputs = element_inputs(case.conversion, coverage)
    columns, _ = lay_out(case, operation.placement(case), inputs)
    return columns


RISCV = Family(
    operations=(*CONVERSIONS, *(each.flags() for each in CONVERSIONS)),
    profiles=RISCV_PROFILES,
    inputs=_inputs,
    diagnose=by_hypotheses(register_faults),
    lit=LitTests(
        covers=lambda case: case.operation in CONVERSIONS,
        files=lit_files,
        upstream=upstream_files,
        config="riscv/lit.cfg.py",
    ),
    device=DeviceBackend(
        sources=backend_files,
        usage="make check-riscv                     run RISC-V's instructions; takes CC and RUN",
        rules="riscv/Makefile",
    ),
)
