"""A whole family in one module: a packed operation with an operand of its own, and a profile."""

from dataclasses import dataclass

import numpy as np

from fpconform.families import Family
from fpconform.harness.answers import reshape
from fpconform.model.cases import Operation
from fpconform.model.formats import F8E5M2, F16
from fpconform.model.layout import Column, Layout
from fpconform.model.policy.choices import Outcome
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.inputs import element_inputs

PROFILE = OCP.extend("toy", "An imaginary chip's manual", overflow=Outcome.SATURATE)


@dataclass(frozen=True, kw_only=True)
class PackPair(Operation):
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


def inputs(case, coverage):
    x = element_inputs(case.conversion, coverage)["x"]
    return {"x": x, "y": x[::-1].copy()}


PACK = PackPair(
    name="toy.pack",
    summary="x to a word's low byte, and y to the next",
    sources=(F16,),
    targets=(F8E5M2,),
)
TOY = Family(operations=(PACK,), profiles=(PROFILE,), inputs=inputs)
