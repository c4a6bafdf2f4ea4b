"""The tests of operands again, under llc's other instruction selector and register modes."""

from collections.abc import Iterator
from typing import NamedTuple

from fpconform.families.amd.chips import CHIPS, chip_name
from fpconform.families.amd.lit.lowered import assembly_checks
from fpconform.families.amd.lit.names import full_name
from fpconform.families.amd.signature import signature
from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case

_TRUE16_OPTIONS = {"true16": "-mattr=+real-true16", "fake16": "-mattr=-real-true16"}


class Mode(NamedTuple):
    global_isel: bool

    registers: str = ""
    """`true16` if the halves of a register are registers too, or `fake16`. Empty before gfx11."""

    @property
    def name(self) -> str:
        """Empty for the only mode that is llc's default in every release."""
        selector = "global-isel" if self.global_isel else ""
        return "-".join(filter(None, [selector, self.registers]))

    @property
    def options(self) -> str:
        selector = f"-global-isel={int(self.global_isel)}"
        return f"{selector} {_TRUE16_OPTIONS[self.registers]}" if self.registers else selector


def modes(chip: str) -> list[Mode]:
    registers = list(_TRUE16_OPTIONS) if CHIPS[chip].encoding == "gfx12" else [""]
    return [Mode(global_isel, kind) for global_isel in (False, True) for kind in registers]


def mode_pieces(case: Case) -> Iterator[Piece]:
    """A chip's operations share one file of LLVM IR, so that each mode costs one run of llc."""
    chip, subject = chip_name(case), (signature(case), assembly_checks(case))
    for mode in modes(chip):
        if mode.name:  # assembly/ has the default.
            path, settings = f"modes/{chip}-{mode.name}", {"chip": chip, "mode": mode}
            yield Piece(path, "amd/lit/modes.ll", settings, full_name(case), subject)
