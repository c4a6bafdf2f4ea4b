"""Arm's FEAT_FP8 conversions and FDOT, in Advanced SIMD and SVE2."""

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.families import DeviceBackend, Family, LitTests
from fpconform.families.arm.faults import arm_faults
from fpconform.families.arm.fdot import FDOTS
from fpconform.families.arm.fpmr import FIRST_SOURCE, OSC, OSM, SECOND_SOURCE
from fpconform.families.arm.inputs import arm_inputs
from fpconform.families.arm.instructions import INSTRUCTIONS
from fpconform.families.arm.lit import lit_pieces, upstream_pieces
from fpconform.families.arm.operations import CONVERSIONS
from fpconform.families.arm.profiles import ARM_PROFILES

ARM = Family(
    heading="arm",
    operations=(*CONVERSIONS, *(operation.flags() for operation in CONVERSIONS)),
    profiles=ARM_PROFILES,
    inputs=arm_inputs,
    diagnose=by_hypotheses(arm_faults),
    lit=LitTests(
        covers=lambda case: case.operation in CONVERSIONS,
        pieces=lit_pieces,
        upstream=upstream_pieces,
        config="arm/lit.cfg.py",
    ),
    device=DeviceBackend(
        templates=("arm/arm_backend.c", "arm/arm_kernels.S"),
        context=lambda: {
            "instructions": INSTRUCTIONS,
            "fdots": FDOTS,
            "fields": (FIRST_SOURCE.format, SECOND_SOURCE.format, OSM, OSC),
        },
        usage="make check-arm                       run Arm's FP8 instructions; takes CC and RUN",
        rules="arm/Makefile",
    ),
)
