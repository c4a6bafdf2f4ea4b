"""The C form's backend for processors with AVX10.2."""

from fpconform.base.templates import Files, render
from fpconform.families.x86.instructions import instructions
from fpconform.families.x86.operations import VECTOR_BITS, Masking


def x86_backend(command: str) -> Files:
    every = instructions()
    generic = [
        row
        for row in every
        if row.masking is Masking.NONE
        and row.vector_bits == VECTOR_BITS[-1]
        and row.sources[-1].name == "x"
    ]
    source = render("x86/x86_backend.c", command=command, instructions=every, generic=generic)
    return {"c/x86_backend.c": source}
