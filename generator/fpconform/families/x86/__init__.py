"""x86's AVX10.2 conversions between f16 and FP8."""

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.families import DeviceBackend, Family, LitTests
from fpconform.families.x86.faults import x86_faults
from fpconform.families.x86.inputs import x86_inputs
from fpconform.families.x86.instructions import instructions
from fpconform.families.x86.lit import has_lit_tests, lit_pieces, upstream_pieces
from fpconform.families.x86.operations import X86_OPERATIONS
from fpconform.families.x86.profiles import X86_PROFILES

X86 = Family(
    heading="x86",
    operations=X86_OPERATIONS,
    profiles=X86_PROFILES,
    inputs=x86_inputs,
    diagnose=by_hypotheses(x86_faults),
    lit=LitTests(
        covers=has_lit_tests,
        pieces=lit_pieces,
        upstream=upstream_pieces,
        config="x86/lit.cfg.py",
    ),
    device=DeviceBackend(
        templates=("x86/x86_backend.c",),
        context=lambda: {"instructions": instructions()},
        usage="make check-x86 CC=clang              run the x86.* cases here; needs AVX10.2",
        rules="x86/Makefile",
    ),
)
