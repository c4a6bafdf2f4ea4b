"""The tests that an instruction comes and goes with its feature, in llc and in llvm-mc."""

from collections.abc import Iterator
from typing import NamedTuple

from fpconform.families.amd.chips import CHIPS, Feature, chip_encoding, chip_name
from fpconform.families.amd.lit.lowered import clamp
from fpconform.families.amd.lit.names import operation_stem
from fpconform.families.amd.packed import Packed
from fpconform.families.amd.signature import signature
from fpconform.families.amd.value_types import ValueType
from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case

# These features stand for a whole generation, so no test switches them.
_GENERATIONS = (Feature.GFX950, Feature.GFX1250)

# Each chip's predecessor, which has the same encodings.
_PREDECESSORS = {"gfx942": "gfx90a", "gfx950": "gfx942"}

# LLVM 24 has a second feature for how the index is encoded. LLVM 22 ignores its name.
_ALSO_NEEDED = {Feature.FP8_CONVERSION: ",+cvt-fp8-sdwa-src-sel"}

_DPP_CONTROLS = {
    "gfx9": ("row_newbcast:1 row_mask:0xf bank_mask:0xf",),
    "gfx12": ("quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf", "dpp8:[7,6,5,4,3,2,1,0]"),
}


class FeatureSwitch(NamedTuple):
    """The options of llc and llvm-mc for one chip, with a feature and without it."""

    chip: str
    feature: Feature
    is_native: bool

    @property
    def name(self) -> str:
        return f"{self.chip}-{'without' if self.is_native else 'with'}-{self.feature.value}"

    @property
    def on(self) -> str:
        if self.is_native:
            return f"-mcpu={self.chip}"
        return f"-mcpu={self.chip} -mattr=+{self.feature.value}{_ALSO_NEEDED.get(self.feature, '')}"

    @property
    def off(self) -> str:
        if self.is_native:
            return f"-mcpu={self.chip} -mattr=-{self.feature.value}"
        return f"-mcpu={self.chip}"


class Form(NamedTuple):
    """One line of assembly."""

    mnemonic: str
    operands: str


def switches(case: Case) -> Iterator[FeatureSwitch]:
    chip, feature = chip_name(case), Packed.of(case).feature(case)
    if feature in _GENERATIONS:
        return
    yield FeatureSwitch(chip, feature, is_native=True)
    if chip in _PREDECESSORS and feature not in CHIPS[_PREDECESSORS[chip]].features:
        yield FeatureSwitch(_PREDECESSORS[chip], feature, is_native=False)


def feature_pieces(case: Case) -> Iterator[Piece]:
    call = signature(case)
    for switch in switches(case):
        settings = {"switch": switch}
        # llc stops at its first error, so one function is all that a file can show.
        path = f"features/{switch.name}/{call.names.stem}"
        yield Piece(path, "amd/lit/feature.ll", settings, "convert", call)
        for form in assembly_forms(case):
            path = f"features/{switch.name}/{operation_stem(case)}"
            yield Piece(path, "amd/lit/feature.s", settings, " ".join(form), form)


def assembly_forms(case: Case) -> Iterator[Form]:
    """The instruction with the case's index, and its DPP forms."""
    call, encoding = signature(case), chip_encoding(case)
    types = [call.result, *(call.operands[name] for name in call.sources)]
    modifier = Packed.of(case).modifier(case)
    plain = f"{', '.join(_registers(types))} {modifier}".rstrip() + clamp(case)
    yield Form(call.names.mnemonic, plain)
    if encoding == "gfx9":  # Only VOP1 has DPP there, and SDWA takes its place.
        has_dpp = len(call.sources) == 1
        plain = ", ".join(_registers(types))
    else:
        has_dpp = all(kind.words.lanes == 1 for kind in types)
    if has_dpp:
        for control in _DPP_CONTROLS[encoding]:
            yield Form(call.names.mnemonic, f"{plain} {control}")


def _registers(types: list[ValueType]) -> Iterator[str]:
    first = 0
    for kind in types:
        count = kind.words.lanes
        yield f"v[{first}:{first + count - 1}]" if count > 1 else f"v{first}"
        first += count + count % 2  # Some chips want a range to start at an even register.
