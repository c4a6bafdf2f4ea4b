"""A whole family in one module, with an operation of each kind that the core must take."""

from dataclasses import dataclass

import numpy as np

from fpconform.families import Family
from fpconform.harness.answers import reshape
from fpconform.harness.digest import mix
from fpconform.harness.shapes import Axis, K, M
from fpconform.model.cases import Operation
from fpconform.model.conversion import Conversion
from fpconform.model.converter import Converter
from fpconform.model.encode import encode
from fpconform.model.exact import decode, times
from fpconform.model.formats import F8E5M2, F16
from fpconform.model.layout import Column, Layout
from fpconform.model.policy.choices import Outcome
from fpconform.model.profiles.profile import OCP
from fpconform.model.registers import exactly
from fpconform.vectors.inputs import element_inputs

PROFILE = OCP.extend("toy", "An imaginary chip's manual", overflow=Outcome.SATURATE)
BLOCK = 4


@dataclass(frozen=True, kw_only=True)
class PackPair(Converter):
    def default_profiles(self, preferred):
        return [PROFILE]

    def layout(self, case):
        half = Column(case.source.bits, format=case.source)
        return Layout({"x": half, "y": half}, case.target, elements=2, packed_bits=8)

    def element_operands(self, case, operands):
        return {"x": np.stack([operands["x"], operands["y"]], axis=1)}

    def evaluate(self, case, operands):
        elements = self.element_operands(case, operands)["x"]
        return reshape(case.conversion(elements.ravel()), elements.shape)

    def inputs(self, case, coverage):
        x = element_inputs(case.conversion, coverage)["x"]
        return {"x": x, "y": x[::-1].copy()}


@dataclass(frozen=True, kw_only=True)
class Multiply(Operation):
    def layout(self, case):
        factor = Column(case.source.bits, format=case.source)
        return Layout({"x": factor, "y": factor}, case.target)

    def evaluate(self, case, operands):
        x, y = (decode(case.source, operands[name]) for name in ("x", "y"))
        return encode(times(x, y), case.target, case.policy, case.rounding)

    def inputs(self, case, coverage):
        y, x = np.indices((256, 256), np.uint8).reshape(2, -1)
        return {"x": x, "y": y}


@dataclass(frozen=True, kw_only=True)
class Split(Operation):
    def layout(self, case):
        results = {
            "codes": Column.matrix(case.target, M, K),
            "peaks": Column.matrix(case.source, M, Axis("k", BLOCK)),
        }
        return Layout.of_matrices({"x": Column.matrix(case.source, M, K)}, results)

    def evaluate(self, case, operands):
        x = operands["x"]
        codes = Conversion(case.source, case.target, case.policy)(x.ravel())
        sizes = x & case.source.magnitude_mask
        peaks = np.maximum.reduceat(sizes, np.arange(0, x.shape[1], BLOCK), axis=1)
        return reshape(codes, x.shape), exactly(peaks)

    def inputs(self, case, coverage):
        shapes = ((3, 8), (1, 4), (5, 10), (3, 8))
        return [{"x": small_numbers(seed, *shape)} for seed, shape in enumerate(shapes, 1)]


def small_numbers(seed, rows, columns):
    counts = np.arange(rows * columns, dtype=np.uint64).reshape(rows, columns)
    return mix(counts + seed).astype(np.uint16) & 0xBFFF


PACK = PackPair(
    name="toy.pack",
    summary="x to a word's low byte, and y to the next",
    sources=(F16,),
    targets=(F8E5M2,),
)
MULTIPLY = Multiply(name="toy.mul", summary="x times y", sources=(F8E5M2,), targets=(F8E5M2,))
SPLIT = Split(
    name="toy.split",
    summary="a matrix to its codes, and the largest magnitude of each four",
    sources=(F16,),
    targets=(F8E5M2,),
)
TOY = Family(
    operations=(PACK, MULTIPLY, SPLIT),
    profiles=(PROFILE,),
    inputs=lambda case, coverage: case.operation.inputs(case, coverage),
)
