"""Seeded random units."""

import random
from dataclasses import replace

from fpconform.catalog.registry import find_case
from fpconform.families.dot.accumulate.switches import ALIGNMENTS, TermExponent
from fpconform.model.rounding import DETERMINISTIC

SOURCES = ("e4m3fn", "e5m2", "e2m1", "e3m2")


def declared(case, **switches):
    profile = case.profile.extend("own", "", **switches)
    rounding = case.operation.default_rounding(case.source, case.target, profile)
    return replace(case, profile=profile, rounding=rounding)


def random_unit(seed):
    dice = random.Random(seed)
    op = ("dot.accumulate", "mx.dot.accumulate")[seed % 3 == 2]
    dst = dice.choice(["f32", "f32", "f16", "bf16"])
    case = find_case(op, dice.choice(SOURCES), dst, src2=dice.choice(SOURCES))
    most = case.target.mantissa_bits
    return declared(
        case,
        dot_group=dice.choice([1, 2, 3, 4, 8]),
        dot_fraction_bits="exact" if seed % 5 == 4 else dice.randint(2, 44),
        dot_exponent=dice.choice(list(TermExponent)),
        dot_alignment=dice.choice(ALIGNMENTS),
        dot_result_bits=dice.choice([most, dice.randint(2, most)]),
        dot_rounding=dice.choice(DETERMINISTIC),
        dot_zero="ieee",
    )
