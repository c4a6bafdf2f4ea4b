"""What an amdgpu.* case must become in ROCDL and in assembly, operand by operand."""

from typing import NamedTuple

from fpconform.families.amd.chips import chip_encoding
from fpconform.families.amd.lit.checks import CheckLine, CheckLines, any_of
from fpconform.families.amd.mlir_ops import AmdgpuOp
from fpconform.families.amd.packed import Packed
from fpconform.families.amd.signature import signature
from fpconform.model.cases import Case

_IMPLIED_MODIFIER = "src0_sel:BYTE_0"  # The encoding without SDWA reads byte 0 too.
_ANY_ENCODING = "{{(_e32|_e64|_sdwa)?}}"
_END = "{{$}}"


class Assembly(NamedTuple):
    lines: list[str]

    half: str = ""
    """A second pattern for the instruction, if `lines` cannot say which half it writes."""


def clamp(case: Case) -> str:
    """The clamp bit as assembly writes it after the modifier, or nothing."""
    return " clamp" if Packed.of(case).instruction(case).clamps else ""


def rocdl_checks(op: AmdgpuOp) -> list[CheckLine]:
    """The checks of a function in the LLVM dialect, where narrow vectors hold integers."""
    checks = CheckLines()
    values = dict(zip(op.operands, checks.arguments(*op.operands), strict=True))
    for name, kind in op.operands.items():
        if kind.is_narrow:
            values[name] = checks.value(f"{name}_bits", f"llvm.bitcast {values[name]} :", "-DAG")
    for place, half in enumerate("ab"):
        if half in op.call.operands and half not in values:
            index = checks.value(f"{half}_index", f"llvm.mlir.constant({place} : i32)", "-DAG")
            element = f"llvm.extractelement {values['x']}[{index} : i32]"
            values[half] = checks.value(half, element, "-DAG")
    result = checks.value("result", f"{op.call.rocdl(values)} :")
    if op.result.is_narrow:
        result = checks.value("codes", f"llvm.bitcast {result} :")
    return checks.returning(result)


def printed_checks(op: AmdgpuOp) -> list[CheckLine]:
    """The checks of a function that is only parsed and printed."""
    checks = CheckLines()
    values = dict(zip(op.operands, checks.arguments(*op.operands), strict=True))
    return checks.returning(checks.value("result", op.on_one_line(values)))


def assembly_checks(case: Case) -> Assembly:
    """The checks of a function whose inline assembly defines each operand and uses the result."""
    call = signature(case)
    keeps = "old" in call.operands
    registers = ["[[OLD]]" if keeps else "[[RESULT:v[^ ]+]]"]
    registers += [f"[[{name.upper()}]]" for name in call.sources]
    modifier = Packed.of(case).modifier(case)
    wanted = f" {modifier}".rstrip()
    ending = any_of(wanted, "") if modifier == _IMPLIED_MODIFIER else wanted
    half = ""
    # From gfx12 on, assembly may name a half register, such as v2.h, in place of op_sel.
    selects_half = any(immediate.is_flag for immediate in call.immediates)
    if chip_encoding(case) == "gfx12" and selects_half:
        suffix = ".h" if case.index else ".l"
        if not keeps:
            ending = any_of(wanted, suffix, suffix + wanted)
        else:
            registers[0] += any_of(suffix, "")
            ending = any_of(wanted, "")
            half = f"{call.names.mnemonic} {{{{v[0-9]+\\.h,|.* op_sel:}}}}" if case.index else ""
    ending += clamp(case)
    lines = [f"; def {name} [[{name.upper()}:v.+]]" for name in call.operands]
    lines.append(f"{call.names.mnemonic}{_ANY_ENCODING} {', '.join(registers)}{ending}{_END}")
    lines.append(f"; use [[{'OLD' if keeps else 'RESULT'}]]{_END}")
    return Assembly(lines, half)
