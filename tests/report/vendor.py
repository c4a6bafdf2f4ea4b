"""A vendor's chip, with its own profile, format and instruction, and some units without them."""

import shutil
from pathlib import Path

import numpy as np

from fpconform import expected

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = {"acme_e3m3": "own_format.toml", "acme.cvt_pk": "own_instruction.toml"}

PROFILE = """
name = "acme-n1"
vendor = "Acme <b>"
extends = "ocp"
source = "The N1's manual, <i>section</i> 7"
overflow = "saturate"
infinity = "saturate"

[formats.f8E5M2]
infinity = "ieee"
canonical_nan = 0x7e

[from.f16]
flush_inputs = true
"""
SUITE = """
description = "All that the N1 claims"

[[cases]]
op = "truncf"
src = "f16"
dst = ["f8E4M3FN", "f8E5M2", "own_format.toml"]
profile = "n1.toml"

[[cases]]
op = "own_instruction.toml"
profile = "n1.toml"
dst = "f8E5M2"
index = [0, 5]
inputs = "edges"
"""


def write_contract(folder):
    for name in FILES.values():
        shutil.copy(EXAMPLES / name, folder)
    (folder / "n1.toml").write_text(PROFILE)
    (folder / "claims.toml").write_text(SUITE)


def answers(profile, case, x, operands):
    if case.op not in ("truncf", "acme.cvt_pk") or case.rounding != "nearest_even":
        raise NotImplementedError("it only narrows, to nearest")
    if case.dst not in ("f8E4M3FN", "f8E5M2", "acme_e3m3") or case.src == "bf16":
        raise NotImplementedError("it lacks the format")
    op, dst = (FILES.get(name, name) for name in (case.op, case.dst))
    bits = expected(op, case.src, dst, x, profile=profile, index=case.index, **operands).bits
    return bits if case.op == "truncf" else np.ascontiguousarray(bits).view("<u4")[:, 0]


def chip(case, x, **operands):
    """It reads its contract from the working directory."""
    return answers("n1.toml", case, x, operands)


chip.tools = {"firmware": "7.7.7"}


def saturates(case, x, **operands):
    return answers("ocp-sat", case, x, operands)


def claims_ocp(case, x, **operands):
    return saturates(case, x, **operands)


claims_ocp.profile = "ocp"


def loses_zero(case, x, **operands):
    bits = saturates(case, x, **operands)
    return np.where(bits == 0x80, 0, bits)


def wrong_between_the_edges(case, x, **operands):
    return np.where(x == 0x41200000, 0, saturates(case, x, **operands))


def saturates_only_positives(case, x, **operands):
    is_negative = x >> (8 * x.itemsize - 1) == 1
    return np.where(is_negative, answers("ocp", case, x, operands), saturates(case, x, **operands))


def overflows_to_zero(case, x, **operands):
    """The profile `llvm` leaves overflow open in a format without Inf."""
    plain = answers("ocp", case, x, operands)
    return np.where(plain == saturates(case, x, **operands), plain, 0)


def other_nan(case, x, **operands):
    bits = saturates(case, x, **operands)
    return np.where(bits == 0x7F, 0xFF, bits)


def encodes_blocks(case, x, **operands):
    if case.op != "mx.encode.floor":
        raise NotImplementedError("only whole blocks")
    return expected(case.op, case.src, case.dst, x, **operands).bits
