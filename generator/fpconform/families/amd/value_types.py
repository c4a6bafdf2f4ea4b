"""The type of an operand or a result, as MLIR, LLVM IR and the device kernels spell it."""

import re
from typing import NamedTuple

from fpconform.harness.words import WORD_BITS, word_count

_LLVM_NAMES = {"f16": "half", "bf16": "bfloat", "f32": "float"}


class ValueType(NamedTuple):
    element: str
    """The element type, as MLIR spells it."""

    lanes: int = 1
    """The number of elements; 1 means a scalar."""

    def __str__(self) -> str:
        return f"vector<{self.lanes}x{self.element}>" if self.lanes > 1 else self.element

    @property
    def llvm(self) -> str:
        element = _LLVM_NAMES.get(self.element, self.element)
        return f"<{self.lanes} x {element}>" if self.lanes > 1 else element

    @property
    def c(self) -> str:
        return f"{self.element}x{self.lanes}" if self.lanes > 1 else self.element

    @property
    def element_bits(self) -> int:
        return int(re.findall(r"\d+", self.element)[0])

    @property
    def bits(self) -> int:
        return self.element_bits * self.lanes

    @property
    def is_narrow(self) -> bool:
        """Whether its elements are narrow floats, for which LLVM IR has no type."""
        return self.element.startswith("f") and self.element_bits <= 8

    @property
    def words(self) -> "ValueType":
        """The registers that hold it."""
        return ValueType("i32", word_count(self.element_bits, self.lanes))

    @property
    def in_llvm(self) -> "ValueType":
        """The type that an intrinsic takes: integers in place of narrow floats."""
        if not self.is_narrow:
            return self
        return ValueType(f"i{self.bits}") if self.bits < WORD_BITS else self.words


WORD = ValueType("i32")
