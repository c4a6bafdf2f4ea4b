"""RISC-V's Zvfofp8min and Zvfofp4min, one element at a time."""

import naive
from naive import FORMATS, INF, NAN
from naive.chip import INVALID
from naive.registers import accumulated, elements, is_quiet, rounding_flags, stays_infinite

ACTIVE = [range(8), (0, 3, 5, 6), (1, 2, 4, 7)]


def convert(case, code):
    """The result and its flags."""
    src, dst = FORMATS[case.src], FORMATS[case.dst]
    number = naive.decode(src, code)
    profile = "ocp-sat" if case.profile == "riscv-sat" else "ocp"
    result = naive.encode(dst, number, profile, case.rounding)
    if src.width <= 8:
        return 0x7FC0 if result is NAN else result, 0
    if number.size is NAN:
        flags = 0 if is_quiet(src, code) else INVALID
    elif number.size is INF and not stays_infinite(dst, result):
        flags = None
    else:
        flags = rounding_flags(dst, number, case.rounding, tiny_before=False)
    return 0x7F if result is NAN else result, flags


def answer(case, x, old=()):
    """The elements of a row's destination, or its flags."""
    codes = elements(x if isinstance(x, list) else [x], FORMATS[case.src].width, 8)
    d, raised = elements(old, FORMATS[case.dst].width, 8), []
    for place in ACTIVE[case.index]:
        d[place], flags = convert(case, codes[place])
        raised.append(flags)
    return accumulated(raised) if case.op.endswith(".flags") else d
