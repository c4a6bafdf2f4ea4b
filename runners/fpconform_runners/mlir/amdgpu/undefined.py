"""Gives `undef` and `poison` in LLVM IR a value that the caller chooses: all zeros or all ones.

Compiled as they are, they would hold whatever was in a register, and differ between runs.
Poison also spreads, as from one lane of a vector to the whole word that it is bitcast to. An
intrinsic does not spread it, since the instruction reads only the bits that it converts.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

SWITCH = "undefined"
"""The global byte that chooses: 0 for zeros, and 1 for ones."""

_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
_SCALAR = rf"(?:i\d+|{'|'.join(_FLOAT_BITS)})"
_TOKEN = re.compile(
    rf"(?P<type><\d+ x {_SCALAR}>|\b{_SCALAR}\b)"
    r"|(?P<other_type>\{.*\}|\[\d+ x .*?\]|<\d+ x ptr.*?>|\b(?:ptr|label)\b)"
    r"|@[\w.]+"
    r"|(?P<value>%[\w.]+|<.*?>|splat \(.*?\)|-?\b\d[\w.+-]*"
    r"|\b(?:undef|poison|zeroinitializer|true|false)\b)"
)
_UNDEFINED = re.compile(r"\b(undef|poison)\b")
_FUNCTION = re.compile(r"^(define .*\n(?:[\w.]+:.*\n)?)((?:.*\n)*?)(?=^})", re.MULTILINE)
_INSTRUCTION = re.compile(r" +(?:(%[\w.]+) = )?(\w+)(.*)")
_SPREADS_BY_LANE = re.compile(
    r"f?(add|sub|mul)|[fsu](div|rem)|shl|[al]shr|and|x?or|fneg|[fi]cmp"
    r"|(fp)?trunc|(fp|s|z)ext|fpto[su]i|[su]itofp"
)

_Lanes = list[bool]


class LlvmType(NamedTuple):
    element: str

    lanes: int = 0
    """0 for a scalar."""

    @classmethod
    def parse(cls, text: str) -> "LlvmType":
        lanes, _, element = text.strip("<>").rpartition(" x ")
        return cls(element, int(lanes or 0))

    @property
    def size(self) -> int:
        return self.lanes or 1

    @property
    def bits(self) -> int:
        return self.size * (_FLOAT_BITS.get(self.element) or int(self.element[1:]))

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.element}>" if self.lanes else self.element


class _Operand(NamedTuple):
    type: LlvmType
    text: str
    start: int

    def lanes_with(self, word: str) -> _Lanes:
        """The lanes of a constant that match `word`."""
        if self.text.startswith("<"):
            return [bool(re.search(word, lane)) for lane in self.text.split(",")]
        is_constant = not self.text.startswith("%")
        return [is_constant and bool(re.search(word, self.text))] * self.type.size


def with_chosen_values(llvm_ir: str) -> tuple[str, bool]:
    """The module with its `SWITCH`, and whether anything reads that."""
    rewritten = _FUNCTION.sub(lambda found: found[1] + _Body(found[2]).text(), llvm_ir)
    # What is left are aggregates and pointers, which describe the kernel's arrays.
    defined = _UNDEFINED.sub("zeroinitializer", rewritten)
    return f"{defined}\n@{SWITCH} = global i8 0\n", f"@{SWITCH}" in defined


class _Body:
    """One function's instructions."""

    def __init__(self, text: str) -> None:
        self._poison: dict[str, _Lanes] = {}
        self._fills: dict[LlvmType, str] = {}
        self._entry: list[str] = []
        self._lines = [new for line in text.splitlines() for new in self._rewritten(line)]

    def text(self) -> str:
        choice = [f"  %{SWITCH} = load i1, ptr @{SWITCH}"] if self._entry else []
        return "".join(f"{line}\n" for line in (*choice, *self._entry, *self._lines))

    def _rewritten(self, line: str) -> Iterator[str]:
        instruction = _INSTRUCTION.match(line)
        if not instruction:
            yield line
            return
        name, opcode, rest = instruction.groups()
        operands, last_type = _operands(rest)
        spread = self._follow(name, opcode, operands, last_type) if operands else None
        if opcode == "shufflevector":
            operands = operands[:2]  # The mask must stay a constant.
        for operand in reversed(operands):
            if any(lanes := operand.lanes_with(_UNDEFINED.pattern)):
                value = self._at_entry(self._filled(operand.type, operand.text, lanes))
                rest = rest[: operand.start] + value + rest[operand.start + len(operand.text) :]
        if spread:
            computed = f"%computed.{name[1:]}"
            yield f"  {computed} = {opcode}{rest}"
            yield f"  {name} = {self._filled(spread, computed, self._poison[name])}"
        else:
            yield line[: instruction.start(3)] + rest

    def _follow(
        self, name: str, opcode: str, operands: list[_Operand], last_type: LlvmType
    ) -> LlvmType | None:
        """Record the result's poisoned lanes. Returns its type, if the instruction makes poison.

        Poison that is only moved from an operand has its chosen bits already.
        """
        given = [self._poisoned_lanes(operand) for operand in operands]
        result, lanes, is_new = operands[0].type, [False], True
        place = int(operands[-1].text) if operands[-1].text.isdigit() else None
        if opcode == "insertelement" and place is not None:
            lanes = [given[1][0] if lane == place else old for lane, old in enumerate(given[0])]
            is_new = False
        elif opcode == "extractelement" and place is not None:
            result, is_new = LlvmType(result.element), place >= result.size
            lanes = [is_new or given[0][place]]
        elif opcode == "shufflevector":
            places, sources = _mask(operands[2]), given[0] + given[1]
            result, is_new = LlvmType(result.element, len(places)), None in places
            lanes = [lane is None or sources[lane] for lane in places]
        elif opcode == "bitcast":
            by_bit = [lane for lane in given[0] for _ in range(result.bits // result.size)]
            result, width = last_type, last_type.bits // last_type.size
            lanes = [any(by_bit[first : first + width]) for first in range(0, result.bits, width)]
        elif _SPREADS_BY_LANE.fullmatch(opcode):
            result = LlvmType("i1", result.lanes) if opcode.endswith("cmp") else last_type
            lanes = [any(lane) for lane in zip(*given, strict=False)]
        if not any(lanes):
            return None
        self._poison[name] = lanes
        return result if is_new else None

    def _poisoned_lanes(self, operand: _Operand) -> _Lanes:
        return self._poison.get(operand.text) or operand.lanes_with("poison")

    def _filled(self, type_: LlvmType, value: str, lanes: _Lanes) -> str:
        """An instruction that gives `value`, with the chosen bits in those lanes."""
        if type_ not in self._fills:
            bits = f"i{type_.bits}"
            word = self._at_entry(f"select i1 %{SWITCH}, {bits} -1, {bits} 0")
            self._fills[type_] = self._at_entry(f"bitcast {bits} {word} to {type_}")
        fill = f"{type_} {self._fills[type_]}"
        if all(lanes):
            return f"freeze {fill}"
        # A shuffle numbers the lanes of its second operand after those of the first.
        picks = [lane + type_.size if filled else lane for lane, filled in enumerate(lanes)]
        mask = ", ".join(f"i32 {pick}" for pick in picks)
        return f"shufflevector {type_} {value}, {fill}, <{type_.size} x i32> <{mask}>"

    def _at_entry(self, instruction: str) -> str:
        name = f"%{SWITCH}.{len(self._entry)}"
        self._entry.append(f"  {name} = {instruction}")
        return name


def _operands(text: str) -> tuple[list[_Operand], LlvmType]:
    """The operands that are numbers or vectors of them, and the last such type that is named."""
    operands: list[_Operand] = []
    last, is_number = LlvmType("i1"), False
    for token in _TOKEN.finditer(text):
        if token["type"]:
            last, is_number = LlvmType.parse(token["type"]), True
        elif token["other_type"]:
            is_number = False
        elif token["value"] and is_number:
            operands.append(_Operand(last, token["value"], token.start()))
    return operands, last


def _mask(operand: _Operand) -> list[int | None]:
    """The lane that each of a shuffle's results comes from. None gives poison."""
    if operand.text == "zeroinitializer":
        return [0] * operand.type.size
    words = [lane.strip("<>()").split()[-1] for lane in operand.text.split(",")]
    places = [int(word) if word.isdigit() else None for word in words]
    return places * (operand.type.size // len(places))
